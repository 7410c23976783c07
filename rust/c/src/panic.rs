//! What happens if the library finds a fault in itself. No input is known to cause one.

use core::ptr::null_mut;
use core::sync::atomic::{AtomicPtr, Ordering};

/// It should not return: log the fault, and reset the device.
pub type Hook = Option<unsafe extern "C" fn()>;

static HOOK: AtomicPtr<()> = AtomicPtr::new(null_mut());

/// Sets the function that a panic in the library calls, for every runtime. With none, or if it
/// returns, a device spins for its watchdog to restart it, and a process aborts.
///
/// # Safety
/// `hook` is null, or may be called from within any other call to the library.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kafedge_on_panic(hook: Hook) {
    HOOK.store(
        hook.map_or(null_mut(), |hook| hook as *mut ()),
        Ordering::Release,
    );
    #[cfg(not(any(target_os = "none", target_family = "wasm")))]
    std::panic::set_hook(Box::new(|panic| {
        eprintln!("kafedge {panic}");
        call_hook();
    }));
}

fn call_hook() {
    // SAFETY: the pointer is null, or was a hook that may be called at any time.
    unsafe {
        if let Some(hook) = core::mem::transmute::<*mut (), Hook>(HOOK.load(Ordering::Acquire)) {
            hook();
        }
    }
}

#[cfg(any(target_os = "none", target_family = "wasm"))]
#[panic_handler]
fn on_panic(_: &core::panic::PanicInfo<'_>) -> ! {
    call_hook();
    halt()
}

// Only the portable C's compiler knows whether it is for a device or for a process.
#[cfg(target_family = "wasm")]
unsafe extern "C" {
    /// cbindgen:ignore
    safe fn halt() -> !;
}

#[cfg(target_os = "none")]
fn halt() -> ! {
    loop {
        core::hint::spin_loop();
    }
}
