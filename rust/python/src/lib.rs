//! Python bindings. They convert arguments and errors, and hold no logic.

#[cfg(target_os = "linux")]
mod allocator;
mod arrays;
mod container;
mod device;
mod edge;
mod error;
mod filter;
mod interrupt;
mod life;
mod params;
mod stream;
mod tables;

use pyo3::prelude::*;

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    container::register(module)?;
    device::register(module)?;
    edge::register(module)?;
    life::register(module)?;
    filter::register(module)?;
    stream::register(module)?;
    tables::register(module)?;
    Ok(())
}
