//! A filter's parameters, to and from Python dictionaries.

use kafedge_core::spec::{Allowed, Setting};
use kafedge_core::{Form, KernelKind, Kind, Param, Spec};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyMapping, PyTuple};

use crate::error::{SettingError, raise};

const BANDWIDTHS: &str = "bandwidths";

fn public_settings(kind: Kind) -> impl Iterator<Item = &'static Setting> {
    kind.settings()
        .filter(|setting| setting.param != Param::FixedCenters)
}

fn refuse(name: &str, wanted: impl std::fmt::Display, value: &Bound<'_, PyAny>) -> PyErr {
    SettingError::new_err(format!("{name} must be {wanted}, not {value:?}"))
}

pub fn spec(name: &str, inputs: i64, params: &Bound<'_, PyMapping>) -> PyResult<Spec> {
    let kind = Kind::named(name).ok_or_else(|| {
        let names: Vec<_> = Kind::ALL.iter().map(|kind| kind.name()).collect();
        SettingError::new_err(format!(
            "no filter is called {name:?}; choose from {}",
            names.join(", ")
        ))
    })?;
    let (mut given, mut bandwidths) = (Vec::new(), Vec::new());
    for item in params.items()? {
        let (key, value): (String, Bound<'_, PyAny>) = item.extract()?;
        if let Some(setting) = public_settings(kind).find(|setting| setting.param.name() == key) {
            if !(value.is_none() && setting.default.is_nan()) {
                given.push((setting.param, number(setting, &value)?));
            }
        } else if key == BANDWIDTHS && kind.form() == Form::Multikernel {
            if !value.is_none() {
                let list = value
                    .extract::<Vec<f64>>()
                    .ok()
                    .filter(|list| !list.is_empty());
                bandwidths =
                    list.ok_or_else(|| refuse(BANDWIDTHS, "one or more numbers", &value))?;
            }
        } else {
            let names: Vec<String> = defaults(params.py(), kind)?.keys().extract()?;
            let message = format!(
                "{} takes no parameter {key:?}; it takes {}",
                kind.name(),
                names.join(", ")
            );
            return Err(SettingError::new_err(message));
        }
    }
    let inputs = usize::try_from(inputs)
        .map_err(|_| SettingError::new_err(format!("n_features must be positive, not {inputs}")))?;
    Spec::new(kind, inputs, &given, &bandwidths).map_err(raise)
}

fn number(setting: &Setting, value: &Bound<'_, PyAny>) -> PyResult<f64> {
    if setting.param == Param::Kernel {
        let name = value.extract::<String>().unwrap_or_default();
        let code = KernelKind::NAMES
            .iter()
            .position(|known| known.eq_ignore_ascii_case(&name));
        let wanted = || format!("one of {}", KernelKind::NAMES.join(", "));
        return code
            .map(|code| code as f64)
            .ok_or_else(|| refuse("kernel", wanted(), value));
    }
    let number = value
        .extract()
        .ok()
        .filter(|_| !value.is_instance_of::<PyBool>());
    number.ok_or_else(|| refuse(setting.param.name(), setting.allowed, value))
}

fn dictionary<'py>(
    py: Python<'py>,
    kind: Kind,
    value_of: impl Fn(&Setting) -> f64,
    bandwidths: Option<&[f64]>,
) -> PyResult<Bound<'py, PyDict>> {
    let params = PyDict::new(py);
    for setting in public_settings(kind) {
        let value = match (setting.param, setting.allowed, value_of(setting)) {
            (Param::Kernel, _, code) => KernelKind::NAMES[code as usize].into_py_any(py)?,
            (_, Allowed::Whole(..), count) => (count as u64).into_py_any(py)?,
            (.., value) => (!value.is_nan()).then_some(value).into_py_any(py)?,
        };
        params.set_item(setting.param.name(), value)?;
    }
    if kind.form() == Form::Multikernel {
        params.set_item(
            BANDWIDTHS,
            bandwidths.map(|list| PyTuple::new(py, list)).transpose()?,
        )?;
    }
    Ok(params)
}

pub fn defaults(py: Python<'_>, kind: Kind) -> PyResult<Bound<'_, PyDict>> {
    dictionary(py, kind, |setting| setting.default, None)
}

pub fn resolved<'py>(py: Python<'py>, spec: &Spec) -> PyResult<Bound<'py, PyDict>> {
    dictionary(
        py,
        spec.kind(),
        |setting| spec.get(setting.param),
        Some(spec.bandwidths()),
    )
}

/// Whether the dtype is `float64`.
pub fn is_wide(dtype: &str) -> PyResult<bool> {
    match dtype {
        "float64" => Ok(true),
        "float32" => Ok(false),
        _ => Err(SettingError::new_err(format!(
            "dtype must be float32 or float64, not {dtype:?}"
        ))),
    }
}
