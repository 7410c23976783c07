//! Saving and updating, over the caller's own flash driver.

use core::ffi::{c_int, c_void};
use core::ops::Range;

use kafedge_core::Error;
use kafedge_core::device::Refusal;
use kafedge_core::store::{self, BLOCK_BYTES, Block, Update};

use crate::boundary::{output, runtime_in, slice};
use crate::{Handle, OK};

/// No model is installed.
pub const ERROR_NO_MODEL: c_int = 65;
/// The update has not begun, or has not the length that it announced.
pub const ERROR_OUT_OF_ORDER: c_int = 66;
/// It does not fit in half of the area.
pub const ERROR_FLASH_TOO_SMALL: c_int = 67;
/// A callback failed, or the flash did not keep what was written.
pub const ERROR_FLASH_FAILED: c_int = 68;

/// An area of NOR flash, for models or for saved states. Offsets count bytes from its start.
/// Each callback returns 0 for success, and must not call the library.
#[repr(C)]
pub struct Flash {
    /// Copies `KAFEDGE_BLOCK_BYTES` from flash. It should fail, and not fault, on a torn word.
    pub read:
        Option<unsafe extern "C" fn(context: *mut c_void, offset: u32, block: *mut u8) -> c_int>,
    /// Programs `KAFEDGE_BLOCK_BYTES`, at a multiple of that, once between erasures.
    /// `block` is aligned to 4.
    pub write:
        Option<unsafe extern "C" fn(context: *mut c_void, offset: u32, block: *const u8) -> c_int>,
    /// Erases the one page that starts at `offset`.
    pub erase: Option<unsafe extern "C" fn(context: *mut c_void, offset: u32) -> c_int>,
    pub context: *mut c_void,
    /// Of the whole area: two pages or more.
    pub bytes: u32,
    /// A multiple of `KAFEDGE_BLOCK_BYTES`.
    pub page_bytes: u32,
}

/// Where a model lies in its area.
#[repr(C)]
pub struct Place {
    pub offset: u32,
    pub bytes: u32,
}

impl From<Range<usize>> for Place {
    fn from(offsets: Range<usize>) -> Self {
        Self {
            offset: offsets.start as u32,
            bytes: offsets.len() as u32,
        }
    }
}

/// An update that is under way. Its contents are private.
#[repr(C)]
pub struct UpdateHandle {
    opaque: [usize; 12],
}

const _: () = assert!(
    size_of::<Update>() <= size_of::<UpdateHandle>()
        && align_of::<Update>() <= align_of::<UpdateHandle>()
);

/// Flash whose callbacks may be called.
struct Driver<'a>(&'a Flash);

impl store::Flash for Driver<'_> {
    fn bank_bytes(&self) -> usize {
        let pages = (self.0.bytes / 2).checked_div(self.0.page_bytes);
        (pages.unwrap_or(0) * self.0.page_bytes) as usize
    }

    fn read(&mut self, offset: usize, block: &mut Block) -> bool {
        // SAFETY: the promise made to `with_flash`.
        self.0.read.is_some_and(|read| unsafe {
            read(self.0.context, offset as u32, block.as_mut_ptr().cast()) == 0
        })
    }

    fn write(&mut self, offset: usize, block: &Block) -> bool {
        // SAFETY: the same.
        self.0.write.is_some_and(|write| unsafe {
            write(self.0.context, offset as u32, block.as_ptr().cast()) == 0
        })
    }

    fn erase(&mut self, offset: usize, bytes: usize) -> bool {
        let mut pages = (offset..offset + bytes).step_by(self.0.page_bytes.max(1) as usize);
        self.0.erase.is_some_and(|erase| {
            // SAFETY: the same.
            pages.all(|page| unsafe { erase(self.0.context, page as u32) == 0 })
        })
    }
}

/// # Safety
/// A pointer that is not null points to a [`Flash`] whose callbacks do as it says.
unsafe fn with_flash(
    flash: *const Flash,
    call: impl FnOnce(&mut Driver) -> Result<(), Refusal>,
) -> c_int {
    // SAFETY: the caller's promise.
    let outcome = match unsafe { slice(flash, 1) } {
        Ok(
            [
                flash @ Flash {
                    read: Some(_),
                    write: Some(_),
                    erase: Some(_),
                    page_bytes: 1..,
                    ..
                },
            ],
        ) if (flash.page_bytes as usize).is_multiple_of(BLOCK_BYTES) => call(&mut Driver(flash)),
        _ => Err(Error::InvalidArgument.into()),
    };
    code(outcome)
}

fn code(outcome: Result<(), Refusal>) -> c_int {
    outcome.map_or_else(|refusal| refusal.code().into(), |()| OK)
}

/// # Safety
/// A pointer that is not null points to a handle that is zeroed or has been through
/// `kafedge_begin_update`, and that nothing else touches during `'a`.
unsafe fn update_in<'a>(handle: *mut UpdateHandle) -> Result<&'a mut Update, Error> {
    // SAFETY: the caller's promise. An update is only numbers, and fits in the handle.
    Ok(unsafe { output(handle.cast::<Update>())?.assume_init_mut() })
}

/// Adds the whole state to the journal in `states`. If the power fails meanwhile, the save
/// before it stands. It erases half of the area when the other half is full.
///
/// # Safety
/// `states` points to a `kafedge_flash`, here as in every later call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kafedge_save(runtime: *mut Handle, states: *const Flash) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { with_flash(states, |flash| runtime_in(runtime)?.save(flash)) }
}

/// Takes back the last whole save. It gives `KAFEDGE_ERROR_NOT_KAFEDGE` if there is none, and
/// `KAFEDGE_ERROR_OTHER_MODEL` after an update; neither changes anything.
///
/// # Safety
/// As for `kafedge_save`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kafedge_restore(runtime: *mut Handle, states: *const Flash) -> c_int {
    // SAFETY: the caller's promise.
    unsafe { with_flash(states, |flash| runtime_in(runtime)?.restore(flash)) }
}

/// Finds the installed model, for `kafedge_init`. All of it has just been read without a fault.
///
/// # Safety
/// `place` points to a `kafedge_place`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kafedge_find_model(models: *const Flash, place: *mut Place) -> c_int {
    // SAFETY: the caller's promise.
    unsafe {
        with_flash(models, |flash| {
            output(place)?.write(store::find_model(flash)?.into());
            Ok(())
        })
    }
}

/// Erases room for a new model beside the installed one, which may go on running.
///
/// # Safety
/// `update` points to a `kafedge_update`. No runtime runs a model of an unfinished update.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kafedge_begin_update(
    update: *mut UpdateHandle,
    models: *const Flash,
    model_bytes: usize,
) -> c_int {
    // SAFETY: the caller's promise, and an update fits in the handle.
    unsafe {
        with_flash(models, |flash| {
            let update = output(update.cast::<Update>())?.write(Update::default());
            *update = Update::begin(flash, model_bytes)?;
            Ok(())
        })
    }
}

/// Writes the next bytes of `model.bin`, however many. After a failure, begin again.
///
/// # Safety
/// `update` is zeroed or has been through `kafedge_begin_update`, here as in the next two calls.
/// `bytes` points to `count` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kafedge_continue_update(
    update: *mut UpdateHandle,
    models: *const Flash,
    bytes: *const c_void,
    count: usize,
) -> c_int {
    // SAFETY: the caller's promise.
    unsafe {
        with_flash(models, |flash| {
            update_in(update)?.write(flash, slice(bytes.cast(), count)?)
        })
    }
}

/// Says where the new model lies, for `kafedge_init`, once all of it is there.
///
/// # Safety
/// `place` points to a `kafedge_place`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kafedge_find_update(
    update: *mut UpdateHandle,
    place: *mut Place,
) -> c_int {
    // SAFETY: the caller's promise.
    let find = || unsafe {
        output(place)?.write(update_in(update)?.model()?.into());
        Ok(())
    };
    code(find())
}

/// Installs the new model, if `runtime` runs it and it passes its known-answer test. Until the
/// last write of this call is whole, `kafedge_find_model` finds the old one.
///
/// # Safety
/// As for `kafedge_continue_update`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn kafedge_commit_update(
    update: *mut UpdateHandle,
    models: *const Flash,
    runtime: *mut Handle,
) -> c_int {
    // SAFETY: the caller's promise.
    unsafe {
        with_flash(models, |flash| {
            update_in(update)?.commit(flash, runtime_in(runtime)?)
        })
    }
}
