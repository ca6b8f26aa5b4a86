//! The mean of a metric over classes, some of which may have no value.

use std::fmt::Debug;

use super::{MetricValue, metric_value};
use crate::base::error::name;
use crate::base::float::power_of_two_below;
use crate::{Error, Result};

/// What an average does with a class whose value is undefined, such as the precision of a class
/// that is never predicted.
#[doc(alias = "zero_division")]
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Undefined {
    /// Counts it as 0, as scikit-learn does by default.
    Zero,
    /// Counts it as 1.
    One,
    /// Leaves the class out.
    Skip,
    /// Returns an error that names the class.
    Error,
}

/// Collects values for a weighted mean.
#[derive(Debug)]
pub(crate) struct Average {
    undefined: Undefined,
    /// Each value and its weight.
    terms: Vec<(f64, f64)>,
}

impl Average {
    pub(crate) fn new(undefined: Undefined) -> Self {
        Self {
            undefined,
            terms: Vec::new(),
        }
    }

    /// Adds the value of a caller's metric for a class, or `None` if the metric cannot be computed
    /// for it.
    pub(crate) fn add(
        &mut self,
        class: &dyn Debug,
        value: Option<impl MetricValue>,
        weight: f64,
    ) -> Result<()> {
        let value = match (value.map_or(Ok(None), metric_value::read)?, self.undefined) {
            (Some(value), _) => value,
            (None, Undefined::Zero) => 0.0,
            (None, Undefined::One) => 1.0,
            (None, Undefined::Skip) => return Ok(()),
            (None, Undefined::Error) => {
                return Err(Error::Undefined {
                    quantity: "the metric",
                    class: Some(name(class)),
                    cause: "choose `Undefined::Zero`, `One` or `Skip` to average it anyway",
                });
            }
        };
        self.terms.push((value, weight));
        Ok(())
    }

    pub(crate) fn finish(self) -> Result<f64> {
        let total: f64 = self.terms.iter().map(|&(_, weight)| weight).sum();
        // Weights that sum to less than 1 keep the sum of finite values finite.
        let unit = 2.0 * power_of_two_below(total);
        let products = self
            .terms
            .iter()
            .map(|(value, weight)| value * (weight / unit));
        metric_value::read(products.sum::<f64>() / (total / unit))?.ok_or(Error::Undefined {
            quantity: "the average",
            class: None,
            cause: "the metric is undefined for every class, or its infinite values cancel",
        })
    }
}
