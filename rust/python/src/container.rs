//! Packs and unpacks the file container.

use kafedge_core::Error;
use kafedge_core::format::{self, Container, Kind, Tag};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::error::{SettingError, refusal};

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(pack, module)?)?;
    module.add_function(wrap_pyfunction!(unpack, module)?)?;
    module.add_function(wrap_pyfunction!(declared_length, module)?)?;
    module.add("FORMAT_VERSION", format::VERSION)?;
    module.add("HEADER_BYTES", format::HEADER_BYTES)
}

fn kind_name(kind: Kind) -> String {
    format!("{kind:?}").to_lowercase()
}

#[pyfunction]
fn pack<'py>(
    py: Python<'py>,
    kind: &str,
    sections: Vec<(Tag, Bound<'py, PyBytes>)>,
) -> PyResult<Bound<'py, PyBytes>> {
    let kind = Kind::ALL
        .into_iter()
        .find(|&known| kind_name(known) == kind)
        .ok_or_else(|| SettingError::new_err(format!("no kind of file is called {kind:?}")))?;
    let sections: Vec<_> = sections
        .iter()
        .map(|(tag, payload)| (*tag, payload.as_bytes()))
        .collect();
    let mut file = Vec::new();
    py.detach(|| format::write(kind, &sections, |piece| file.extend_from_slice(piece)))
        .map_err(refusal)?;
    Ok(PyBytes::new(py, &file))
}

type Sections<'a> = Vec<(Tag, &'a [u8])>;

#[pyfunction]
fn unpack<'a>(py: Python<'_>, data: &'a [u8]) -> PyResult<(u16, String, Sections<'a>)> {
    let container = py.detach(|| Container::parse_any(data)).map_err(refusal)?;
    let kind = container.kind().ok_or(refusal(Error::Unsupported))?;
    Ok((
        container.version(),
        kind_name(kind),
        container.sections().collect(),
    ))
}

#[pyfunction]
fn declared_length(header: &[u8]) -> PyResult<usize> {
    format::declared_length(header).map_err(refusal)
}
