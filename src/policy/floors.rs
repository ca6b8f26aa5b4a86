//! Floors on the recall of several classes at once.

use ndarray::ArrayView2;

use super::{BinaryScores, GroupIds};
use crate::base::error::name;
use crate::base::label;
use crate::cost::CostMatrix;
use crate::metrics::{Guarantee, GuaranteedThreshold};
use crate::{Error, Label, Result};

/// A cost matrix with a guaranteed minimum recall for some classes. The floors hold jointly, and
/// every row still gets one class. Calls that take this type also take a plain `&CostMatrix`.
///
/// ```
/// use counterweight::cost::CostMatrix;
/// use counterweight::ndarray::{Array2, array};
/// use counterweight::pipeline::{Logistic, Pipeline, RecallFloors};
///
/// // Two rare classes overlap the two ends of the common one.
/// let y: Vec<&str> = (0..3000).map(|i| ["low", "high"].get(i % 20).copied().unwrap_or("ok")).collect();
/// let offset = |i: usize| [-40.0, 40.0].get(i % 20).copied().unwrap_or(0.0);
/// let x = Array2::from_shape_fn((3000, 1), |(i, _)| (i * 7 % 101) as f64 + offset(i));
///
/// let classes = ["high", "low", "ok"];
/// let costs = CostMatrix::from_fn(classes, classes, |actual, given| f64::from(actual != given))?;
/// let rule = RecallFloors::new(&costs).floor("low", 0.6).floor("high", 0.6);
/// let fitted = Pipeline::new(Logistic::new()).fit(&x, &y, rule, 42)?;
/// assert_eq!(fitted.decide(&array![[15.0], [50.0], [85.0]])?, array!["low", "ok", "high"]);
/// # Ok::<(), counterweight::Error>(())
/// ```
///
/// Each row has one *claimant*: of the classes with a floor, the one with the highest ratio of
/// score to class prior. The row gets that class if the score reaches the class's threshold, and
/// otherwise the action of least expected cost. Each threshold is the highest that
/// [proves](crate::metrics::Ranking::guaranteed_threshold) its floor, where rows claimed by another
/// class count as false negatives. A Bonferroni correction divides the risk equally among the
/// floors.
#[derive(Debug, Clone, PartialEq)]
pub struct RecallFloors<L: Label, A: Label = L> {
    pub(crate) costs: CostMatrix<L, A>,
    /// The class, the action that names it, and the floor.
    floors: Vec<(L, A, f64)>,
    confidence: f64,
}

impl<L: Label, A: Label> From<&CostMatrix<L, A>> for RecallFloors<L, A> {
    fn from(costs: &CostMatrix<L, A>) -> Self {
        Self {
            costs: costs.clone(),
            floors: Vec::new(),
            confidence: 0.95,
        }
    }
}

impl<L: Label> RecallFloors<L> {
    /// Starts with no floors. The actions of `costs` are the classes.
    pub fn new(costs: &CostMatrix<L>) -> Self {
        costs.into()
    }

    /// Requires that at least this share of the rows of `class` are predicted as that class.
    #[must_use]
    pub fn floor(mut self, class: L, recall: f64) -> Self {
        self.floors.push((class.clone(), class, recall));
        self
    }

    /// Sets the confidence that all floors hold, from 0.5 up to but not including 1. It is 0.95 by
    /// default.
    #[must_use]
    pub fn confidence(mut self, confidence: f64) -> Self {
        self.confidence = confidence;
        self
    }
}

/// A floor that has been proved.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Floor {
    /// The position of its class among the sorted ones.
    pub(crate) class: usize,
    /// The position of its action among those of the costs.
    pub(crate) action: usize,
    /// The class prior in training, which divides the score when a row's claimant is chosen.
    pub(crate) prevalence: f64,
    pub(crate) cut: GuaranteedThreshold,
}

impl<L: Label, A: Label> RecallFloors<L, A> {
    pub(crate) fn has_floors(&self) -> bool {
        !self.floors.is_empty()
    }

    /// Each floor as a guarantee with its share of the risk, and the position of its class among
    /// the sorted classes.
    pub(crate) fn guarantees(&self) -> Result<Vec<(Guarantee, usize)>> {
        if self.has_floors() {
            label::sorted_classes("floors", self.floors.iter().map(|floor| &floor.0))?;
        }
        let each = 1.0 - (1.0 - self.confidence) / self.floors.len() as f64;
        let guarantee = |(class, _, floor): &(L, A, f64)| {
            Guarantee::recall(*floor)
                .confidence(self.confidence)
                .check()?;
            let class = label::require("floors", self.costs.classes.sorted(), class)?;
            Ok((Guarantee::recall(*floor).confidence(each), class))
        };
        self.floors.iter().map(guarantee).collect()
    }

    /// The position among the costs' actions of the action that the floor `at` takes.
    pub(crate) fn action(&self, at: usize) -> Result<usize> {
        let (class, action, _) = &self.floors[at];
        let position = (self.costs.actions().iter()).position(|other| other == action);
        let remedy = "make it an action, as it has a floor";
        position.ok_or_else(|| Error::missing_class("costs", class, remedy))
    }

    /// Sets the thresholds on held-out `scores`, whose columns are the sorted classes. `masses` has
    /// each class's total weight in training, and `rows` gives one class against the rest.
    pub(crate) fn prove(
        &self,
        (scores, masses): (ArrayView2<'_, f64>, &[f64]),
        rows: &dyn Fn(usize) -> BinaryScores,
        units: Option<&GroupIds>,
    ) -> Result<Vec<Floor>> {
        let guarantees = self.guarantees()?;
        let classes = Vec::from_iter(guarantees.iter().map(|&(_, class)| class));
        let claimants = claimants(scores, masses, &classes);
        let prove = |(at, &(guarantee, class)): (usize, &(Guarantee, usize))| {
            let (label, action) = (&self.floors[at].0, self.action(at)?);
            let mut rows = rows(class);
            if !rows.is_positive.contains(&true) {
                return Err(Error::missing_class(
                    "actual",
                    label,
                    "its floor needs held-out rows of it",
                ));
            }
            (rows.scores.iter_mut().zip(&claimants))
                .for_each(|(score, &by)| *score *= f64::from(by == Some(at)));
            let cut = rows
                .guaranteed(guarantee, units)
                .map_err(|error| about(label, error))?;
            Ok(Floor {
                class,
                action,
                prevalence: prior(masses, class),
                cut,
            })
        };
        guarantees.iter().enumerate().map(prove).collect()
    }
}

/// For each row of `scores`, the position of its claimant among `classes`. The model was trained with
/// these total weights for all classes.
pub(crate) fn claimants(
    scores: ArrayView2<'_, f64>,
    masses: &[f64],
    classes: &[usize],
) -> Vec<Option<usize>> {
    let priors = Vec::from_iter(classes.iter().map(|&class| (class, prior(masses, class))));
    let rows = scores.rows().into_iter();
    rows.map(|row| claimant(priors.iter().map(|&(class, prior)| row[class] / prior)))
        .collect()
}

fn prior(masses: &[f64], class: usize) -> f64 {
    (masses[class] / masses.iter().sum::<f64>()).max(1e-100)
}

/// The position of the first of the highest `ratios`.
pub(super) fn claimant(ratios: impl Iterator<Item = f64>) -> Option<usize> {
    let higher = |best: (usize, f64), next: (usize, f64)| if next.1 > best.1 { next } else { best };
    ratios.enumerate().reduce(higher).map(|best| best.0)
}

/// Adds the class of a floor to an error about that floor.
pub(crate) fn about<L: Label>(class: &L, mut error: Error) -> Error {
    match &mut error {
        Error::TooFewRows { promise, .. } => {
            *promise = format!("for class {}, {promise}", name(class))
        }
        Error::Undefined {
            class: named,
            cause,
            ..
        } => {
            *named = Some(name(class));
            *cause = "too many of its rows score higher for another class with a floor, or no higher than \
                      every other row, so lower the floors or improve the model";
        }
        _ => {}
    }
    error
}
