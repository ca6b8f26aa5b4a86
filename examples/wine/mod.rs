//! The red wine data, whose credit is in `README.md` beside this file.

// Each example uses its own part of this module.
#![allow(dead_code)]

use counterweight::ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};
use counterweight::pipeline::{Classifier, Learner, Logistic, Training};
use counterweight::validation::StratifiedSplit;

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
    pub fn load() -> Result<Self> {
        let (mut cells, mut y) = (Vec::new(), Vec::new());
        for line in include_str!("red.csv").lines().skip(1) {
            let (measurements, quality) = line.rsplit_once(',').ok_or("a wine has no quality")?;
            for cell in measurements.split(',') {
                cells.push(cell.parse()?);
            }
            y.push(if quality.parse::<u8>()? >= 7 {
                GOOD
            } else {
                ORDINARY
            });
        }
        let x = Array2::from_shape_vec((y.len(), 11), cells)?;
        Ok(Self { x, y: y.into() })
    }

    /// Training and test rows with the same class prior.
    pub fn split(&self, test_share: f64, seed: u64) -> Result<[Self; 2]> {
        let split = StratifiedSplit::new()
            .test_share(test_share)
            .split(&self.y, seed)?;
        Ok([split.train(), split.test()].map(|rows| Self {
            x: self.x.select(Axis(0), rows),
            y: self.y.select(Axis(0), rows),
        }))
    }

    /// Each wine's probability of being good, by a logistic regression trained on `x` and `y`.
    pub fn score_by(&self, x: ArrayView2<f64>, y: ArrayView1<&str>) -> Result<Array1<f64>> {
        let model = Logistic::new().fit(&Training::new(x.view(), y.view())?)?;
        // The columns are the classes in sorted order, so `GOOD` is the first.
        Ok(model.probabilities(self.x.view())?.column(0).to_owned())
    }
}
