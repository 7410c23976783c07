# Builds the example for a Cortex-M4F and runs it in QEMU. Call it from a folder that holds
# model.h and readings.txt:
#
#   make -f path/to/c-example/Makefile run
#
# For a Cortex-M0, add TARGET=thumbv6m-none-eabi CPU=-mcpu=cortex-m0.

HERE := $(dir $(lastword $(MAKEFILE_LIST)))
ROOT := $(abspath $(HERE)../..)
TARGET := thumbv7em-none-eabihf
CPU := -mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16
CARGO_TARGET_DIR ?= $(ROOT)/target
LIBRARY := $(CARGO_TARGET_DIR)/$(TARGET)/device/libkafedge.a

CFLAGS := $(CPU) -mthumb -std=c11 -Os -Wall -Wextra -Werror
# rdimon sends stdio to the host by semihosting.
LDFLAGS := --specs=rdimon.specs -Wl,--gc-sections,--section-start=.vectors=0,-u,vectors,-z,noexecstack

example.elf: $(HERE)main.c $(HERE)startup.c model.h library
	arm-none-eabi-gcc $(CFLAGS) -I. -I$(ROOT)/rust/c/include $(filter %.c,$^) $(LIBRARY) $(LDFLAGS) -o $@

library:
	cd $(ROOT) && firmware-sim/cross.sh $(TARGET) build --quiet --profile device -p kafedge-c

run: example.elf
	qemu-system-arm -M mps2-an386 -display none -monitor none -serial none -nic none -semihosting -kernel $<

.PHONY: library run
