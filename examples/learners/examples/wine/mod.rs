//! What the examples share: the red wine data, column scaling and a logistic regression.
//!
//! The data are from Cortez, Cerdeira, Almeida, Matos and Reis (2009), by way of `linfa-datasets`.

// Each example uses its own part of this module.
#![allow(dead_code)]

use counterweight::ndarray::{Array1, Array2, AsArray, Axis, Ix2};
use counterweight::validation::StratifiedSplit;
use linfa::traits::Fit;
use linfa_logistic::LogisticRegression;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The rare class: a quality of 7 or more, which 217 of the 1,599 wines have.
pub const GOOD: &str = "good";
pub const ORDINARY: &str = "ordinary";

/// Eleven measurements of each wine, and its class.
#[derive(Debug, Clone)]
pub struct Wines {
    pub x: Array2<f64>,
    pub y: Array1<&'static str>,
}

impl Wines {
    pub fn load() -> Self {
        // linfa speaks an older ndarray, so values cross one by one.
        let data = linfa_datasets::winequality();
        let class = |&quality| if quality >= 7 { GOOD } else { ORDINARY };
        Self {
            x: Array2::from_shape_fn(data.records.dim(), |cell| data.records[cell]),
            y: data.targets.iter().map(class).collect(),
        }
    }

    pub fn select(&self, rows: &[usize]) -> Self {
        Self {
            x: self.x.select(Axis(0), rows),
            y: self.y.select(Axis(0), rows),
        }
    }

    /// Training and test rows with the same class mix, both scaled as the training rows dictate.
    pub fn split_and_scale(&self, test_share: f64, seed: u64) -> Result<(Self, Self)> {
        let split = StratifiedSplit::new()
            .test_share(test_share)
            .split(&self.y, seed)?;
        let (mut train, mut test) = (self.select(split.train()), self.select(split.test()));
        let scaler = Scaler::fit(&train.x);
        (train.x, test.x) = (scaler.apply(&train.x), scaler.apply(&test.x));
        Ok((train, test))
    }
}

/// Gives each column a mean of 0 and a standard deviation of 1 on the rows that it is fitted to.
#[derive(Debug, Clone)]
pub struct Scaler {
    mean: Array1<f64>,
    deviation: Array1<f64>,
}

impl Scaler {
    pub fn fit<'a>(x: impl AsArray<'a, f64, Ix2>) -> Self {
        let x = x.into();
        Self {
            mean: x.sum_axis(Axis(0)) / x.nrows() as f64,
            deviation: x.std_axis(Axis(0), 0.0),
        }
    }

    pub fn apply<'a>(&self, x: impl AsArray<'a, f64, Ix2>) -> Array2<f64> {
        (&x.into() - &self.mean) / &self.deviation
    }
}

/// linfa's logistic regression, with its output always about [`GOOD`].
#[derive(Debug, Clone)]
pub struct Model {
    coefficients: Array1<f64>,
    intercept: f64,
}

impl Model {
    pub fn fit<'a, 'b>(
        x: impl AsArray<'a, f64, Ix2>,
        y: impl AsArray<'b, &'static str>,
    ) -> Result<Self> {
        let (x, y) = (x.into(), y.into());
        let records = ndarray016::Array2::from_shape_fn(x.dim(), |cell| x[cell]);
        let targets: ndarray016::Array1<bool> = y.iter().map(|&class| class == GOOD).collect();
        let fitted = LogisticRegression::default().fit(&linfa::Dataset::new(records, targets))?;

        // linfa calls the most frequent class positive, so resampling can flip its output.
        let sign = if fitted.labels().pos.class { 1.0 } else { -1.0 };
        Ok(Self {
            coefficients: fitted.params().iter().map(|value| sign * value).collect(),
            intercept: sign * fitted.intercept(),
        })
    }

    /// The log odds that each wine is good.
    pub fn logits<'a>(&self, x: impl AsArray<'a, f64, Ix2>) -> Array1<f64> {
        x.into().dot(&self.coefficients) + self.intercept
    }

    /// The probability that each wine is good.
    pub fn probabilities<'a>(&self, x: impl AsArray<'a, f64, Ix2>) -> Array1<f64> {
        self.logits(x).mapv(|logit| 1.0 / (1.0 + (-logit).exp()))
    }
}
