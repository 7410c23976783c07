.PHONY: firmware

# Rebuild the images that ship in the Python package. Any change to rust/core calls for it.
firmware:
	python3 firmware-sim/build.py
