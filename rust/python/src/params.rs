//! A filter's parameters, to and from Python dictionaries.

use kafedge_core::spec::{Allowed, Setting};
use kafedge_core::{Form, Kind, Param, Spec};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyMapping, PyTuple};

use crate::error::{SettingError, raise};

const BANDWIDTHS: &str = "bandwidths";
const THRESHOLDS: &str = "thresholds";
/// The choice that Python spells `None`.
const NONE: &str = "none";

fn public_settings(kind: Kind) -> impl Iterator<Item = &'static Setting> {
    kind.settings().filter(|setting| {
        setting.param != Param::FixedCenters && setting.param.name() != THRESHOLDS
    })
}

fn takes_criterion(kind: Kind) -> bool {
    kind.settings()
        .any(|setting| setting.param == Param::Criterion)
}

/// Babel takes one threshold, and the other criteria two.
fn threshold_count(criterion: f64) -> usize {
    [0, 2, 2, 1][criterion as usize]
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
    let mut thresholds = params.py().None().into_bound(params.py());
    for item in params.items()? {
        let (key, value): (String, Bound<'_, PyAny>) = item.extract()?;
        let setting = kind.settings().find(|setting| setting.param.name() == key);
        if let Some(setting) = setting.filter(|_| key != THRESHOLDS) {
            if !(value.is_none() && setting.default.is_nan()) {
                given.push((setting.param, number(setting, &value)?));
            }
        } else if key == THRESHOLDS && takes_criterion(kind) {
            thresholds = value;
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
    let criterion = given.iter().find(|(param, _)| *param == Param::Criterion);
    let count = criterion.map_or(0, |&(_, code)| threshold_count(code));
    if count > 0 || !thresholds.is_none() {
        let wanted = [
            "None without a criterion",
            "one number for this criterion",
            "two numbers for this criterion",
        ];
        let numbers = thresholds
            .extract::<Vec<f64>>()
            .or_else(|_| thresholds.extract().map(|one| vec![one]));
        let numbers = numbers.ok().filter(|numbers| numbers.len() == count);
        let numbers = numbers.ok_or_else(|| refuse(THRESHOLDS, wanted[count], &thresholds))?;
        given.extend(
            [Param::FirstThreshold, Param::SecondThreshold]
                .into_iter()
                .zip(numbers),
        );
    }
    let inputs = usize::try_from(inputs)
        .map_err(|_| SettingError::new_err(format!("n_features must be positive, not {inputs}")))?;
    Spec::new(kind, inputs, &given, &bandwidths).map_err(raise)
}

fn number(setting: &Setting, value: &Bound<'_, PyAny>) -> PyResult<f64> {
    if let Allowed::OneOf(names) = setting.allowed {
        let name = value
            .extract::<Option<String>>()
            .map(|name| name.unwrap_or(NONE.into()))
            .unwrap_or_default();
        let code = names
            .iter()
            .position(|known| known.eq_ignore_ascii_case(&name));
        return code
            .map(|code| code as f64)
            .ok_or_else(|| refuse(setting.param.name(), setting.allowed, value));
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
        let value = match (setting.allowed, value_of(setting)) {
            (Allowed::OneOf(names), code) => Some(names[code as usize])
                .filter(|&name| name != NONE)
                .into_py_any(py)?,
            (Allowed::Whole(..), count) => (count as u64).into_py_any(py)?,
            (_, value) => (!value.is_nan()).then_some(value).into_py_any(py)?,
        };
        params.set_item(setting.param.name(), value)?;
    }
    if takes_criterion(kind) {
        let values = |param| {
            kind.settings()
                .filter(move |setting| setting.param == param)
                .map(&value_of)
        };
        let count = values(Param::Criterion).map(threshold_count).sum();
        let thresholds: Vec<_> = values(Param::FirstThreshold)
            .chain(values(Param::SecondThreshold))
            .take(count)
            .collect();
        params.set_item(
            THRESHOLDS,
            (count > 0)
                .then(|| PyTuple::new(py, thresholds))
                .transpose()?,
        )?;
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
