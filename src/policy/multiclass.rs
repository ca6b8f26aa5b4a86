//! The policy for any number of classes.

use std::fmt;

use ndarray::{Array1, Array2, ArrayView2, AsArray, Axis, Ix2};

use super::floors::{self, Floor};
use super::{BinaryScores, RecallFloors, check_classes, check_shares, class_prior};
use crate::base::error::name;
use crate::base::input::{self, Empty};
use crate::base::label::Encoded;
use crate::base::probability::ProbabilityTable;
use crate::base::weights::WeightKind;
use crate::base::{memory, table};
use crate::calibration::Temperature;
use crate::cost::CostMatrix;
use crate::data::Weighted;
use crate::prevalence::{Prevalence, PriorShift};
use crate::{Float, Label, Result};

/// A [`Policy`](super::Policy) for any number of classes, which takes the action of least expected
/// cost.
///
/// Every method takes *scores*: the model's own probabilities, with a column for each class **in the
/// order that the costs list them**. Its probabilities have the same columns.
///
/// ```
/// use counterweight::cost::CostMatrix;
/// use counterweight::ndarray::array;
/// use counterweight::pipeline::MulticlassPolicy;
///
/// let costs = CostMatrix::with_actions(
///     ["abuse", "fraud", "ok"],
///     ["allow", "block"],
///     &array![[5.0, 0.0], [20.0, 0.0], [0.0, 10.0]],
/// )?;
/// let actual = ["abuse", "fraud", "ok", "ok", "ok"];
/// let scores =
///     array![[0.8, 0.1, 0.1], [0.1, 0.8, 0.1], [0.1, 0.1, 0.8], [0.2, 0.1, 0.7], [0.1, 0.2, 0.7]];
///
/// let policy = MulticlassPolicy::fit(&actual, &scores, &costs)?;
/// assert_eq!(policy.decide(&array![[0.1, 0.7, 0.2], [0.1, 0.1, 0.8]])?, array!["block", "allow"]);
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(
    feature = "serde",
    doc = crate::base::stored::note!(),
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "stored::Policy<L, A>", try_from = "stored::Policy<L, A>")
)]
pub struct MulticlassPolicy<L: Label, A: Label = L> {
    /// Its classes are sorted, as are those of `shift`.
    calibration: Option<Temperature<L>>,
    /// The class prior at which the scores are calibrated, after `calibration` if there is one.
    source: Prevalence<L>,
    prevalence: Prevalence<L>,
    shift: PriorShift<L>,
    costs: CostMatrix<L, A>,
    /// They apply to the model's own scores, so no calibration or shift affects their guarantee.
    pub(crate) floors: Vec<Floor>,
}

impl<L: Label, A: Label> MulticlassPolicy<L, A> {
    /// Fits to a model's `scores` on rows that it was not trained on and that were never
    /// resampled. `rule` is a `&CostMatrix`, or [`RecallFloors`] on one, and gives the classes.
    ///
    /// The scores are calibrated by a [`Temperature`] with a bias for each class, which also undoes
    /// any rebalancing, at the prevalence of these rows. In that prevalence, a class with no rows
    /// counts as half the rarest other. With few rows, the temperature is shrunk towards 1.
    /// `actual` may be [`Weighted`], as for [any calibrator](crate::calibration#weights).
    ///
    /// # Errors
    ///
    /// If the inputs are empty or differ in length, `scores` are not probabilities of those classes
    /// or clearly [rank the rows backwards](crate::calibration#backward-scores), or `actual` has
    /// another class. For a floor, as for
    /// [`guaranteed_threshold`](crate::metrics::Ranking::guaranteed_threshold).
    pub fn fit<'a, 's, F: Float>(
        actual: impl Into<Weighted<'a, L>>,
        scores: impl AsArray<'s, F, Ix2>,
        rule: impl Into<RecallFloors<L, A>>,
    ) -> Result<Self>
    where
        L: 'a,
    {
        let rule = rule.into();
        let costs = &rule.costs;
        let (actual, weights) = actual.into().read("actual")?;
        let sorted = costs.classes.sorted();
        let labels = Encoded::among("actual", actual, sorted, &weights, Empty::Reject)?;
        let scores = (costs.classes).sort_columns(read(scores.into(), sorted.len())?);
        input::same_length(("scores", scores.nrows()), ("actual", labels.codes.len()))?;
        let prevalence = class_prior(sorted, &labels.masses(&weights));
        let mut floors = Vec::new();
        if rule.has_floors() {
            let kept = Vec::from_iter((0..scores.nrows()).filter(|&row| weights.get(row) > 0.0));
            let rows = |class: usize| BinaryScores {
                is_positive: kept
                    .iter()
                    .map(|&row| labels.codes[row] as usize == class)
                    .collect(),
                scores: kept.iter().map(|&row| scores[[row, class]]).collect(),
                weights: weights
                    .values()
                    .map(|all| kept.iter().map(|&row| all[row]).collect()),
                weights_count: weights.kind() == WeightKind::Counts,
            };
            floors = rule.prove(
                (scores.select(Axis(0), &kept).view(), prevalence.shares()),
                &rows,
                None,
            )?;
        }
        let calibration =
            Temperature::fit_codes(labels.classes, &labels.codes, scores.view(), weights)?;
        Ok(Self {
            floors,
            ..Self::new(
                Some(calibration),
                prevalence.clone(),
                prevalence,
                rule.costs,
            )?
        })
    }

    pub(crate) fn new(
        calibration: Option<Temperature<L>>,
        source: Prevalence<L>,
        prevalence: Prevalence<L>,
        costs: CostMatrix<L, A>,
    ) -> Result<Self> {
        check_classes(("source", source.classes()), costs.classes())?;
        check_classes(("prevalence", prevalence.classes()), costs.classes())?;
        Ok(Self {
            shift: PriorShift::new(&source, &prevalence)?,
            calibration,
            source,
            prevalence,
            costs,
            floors: Vec::new(),
        })
    }

    /// The policy for a population with another class prior, assuming label shift: each class looks
    /// as before.
    ///
    /// # Errors
    ///
    /// If `prevalence` has other classes or a share of 0.
    pub fn at_prevalence(&self, prevalence: &Prevalence<L>) -> Result<Self> {
        check_shares(prevalence)?;
        let (calibration, source) = (self.calibration.clone(), self.source.clone());
        let moved = Self::new(calibration, source, prevalence.clone(), self.costs.clone())?;
        Ok(Self {
            floors: self.floors.clone(),
            ..moved
        })
    }

    /// The probability of each class, for each row of scores.
    ///
    /// # Errors
    ///
    /// If `scores` are not probabilities of the classes.
    pub fn probabilities<'s, F: Float>(
        &self,
        scores: impl AsArray<'s, F, Ix2>,
    ) -> Result<Array2<F>> {
        Ok(self.precise(scores.into())?.mapv(F::from_f64))
    }

    /// For each row of scores, the class that a [floor](RecallFloors) calls for, or else the action of
    /// least expected cost.
    ///
    /// # Errors
    ///
    /// If `scores` are not probabilities of the classes.
    pub fn decide<'s, F: Float>(&self, scores: impl AsArray<'s, F, Ix2>) -> Result<Array1<A>> {
        let scores = scores.into();
        let mut actions = self.costs.decide(&self.precise(scores)?)?;
        if !self.floors.is_empty() {
            let classes = &self.costs.classes;
            let scores = classes.sort_columns(read(scores, classes.len())?);
            for (row, action) in scores.rows().into_iter().zip(&mut actions) {
                let claimant = floors::claimant(
                    self.floors
                        .iter()
                        .map(|floor| row[floor.class] / floor.prevalence),
                );
                let floor = claimant.map(|at| &self.floors[at]);
                if let Some(floor) = floor.filter(|floor| row[floor.class] >= floor.cut.threshold())
                {
                    action.clone_from(&self.costs.actions()[floor.action]);
                }
            }
        }
        Ok(actions)
    }

    fn precise<F: Float>(&self, scores: ArrayView2<'_, F>) -> Result<Array2<f64>> {
        let classes = &self.costs.classes;
        let scores = classes.sort_columns(read(scores, classes.len())?);
        let shifted = match &self.calibration {
            Some(calibration) => self.shift.apply(&calibration.apply(&scores)?),
            None => self.shift.apply(&scores),
        };
        Ok(classes.unsort_columns(shifted?))
    }

    /// The classes, in the order of the costs. Columns follow this order.
    pub fn classes(&self) -> &[L] {
        self.costs.classes()
    }

    /// The class prior at which its probabilities are calibrated.
    pub fn prevalence(&self) -> &Prevalence<L> {
        &self.prevalence
    }

    /// What each action costs on each class.
    pub fn costs(&self) -> &CostMatrix<L, A> {
        &self.costs
    }
}

fn read<F: Float>(scores: ArrayView2<'_, F>, classes: usize) -> Result<Array2<f64>> {
    let scores = ProbabilityTable::matrix("scores", scores, classes, Empty::Allow)?;
    let values = memory::collect("the scores", scores.given().iter())?;
    memory::matrix(scores.nrows(), classes, values)
}

impl<L: Label, A: Label> fmt::Display for MulticlassPolicy<L, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Floor { class, cut, .. } in &self.floors {
            let (class, threshold) = (
                name(&self.source.classes()[*class]),
                table::number(f, cut.threshold()),
            );
            writeln!(
                f,
                "gives {class} from a score of {threshold}, for {}",
                cut.description()
            )?;
        }
        if let Some(first) = self.floors.first() {
            write!(f, "  {}\notherwise ", first.cut.evidence)?;
        }
        writeln!(
            f,
            "takes the action of least expected cost, if new rows are like the labelled ones"
        )?;
        fmt::Display::fmt(&self.costs, f)?;
        let source = match self.calibration {
            Some(_) => "calibrated at",
            None => "corrected from",
        };
        let mut rows = vec![vec!["class".into(), "prevalence".into(), source.into()]];
        for ((class, to), &from) in self.prevalence.iter().zip(self.source.shares()) {
            rows.push(vec![
                name(class),
                table::number(f, to),
                table::number(f, from),
            ]);
        }
        write!(f, "\n\n")?;
        table::write(f, &rows)
    }
}

#[cfg(feature = "serde")]
mod stored {
    use super::{CostMatrix, Floor, MulticlassPolicy, Prevalence, Temperature};
    use crate::base::stored::{Exact, versioned};
    use crate::metrics::GuaranteedThreshold;
    use crate::{Error, Label, Result};

    versioned! {
        #[versions(1..=2)]
        pub(super) struct Policy<L: Label, A: Label> {
            calibration: Option<Temperature<L>>,
            source: Prevalence<L>,
            prevalence: Prevalence<L>,
            costs: CostMatrix<L, A>,
            /// The position of the class and of the action, the prevalence, and the threshold.
            #[versions(2..)]
            floors: Vec<(usize, usize, Exact, GuaranteedThreshold)>,
        }
    }

    impl<L: Label, A: Label> From<MulticlassPolicy<L, A>> for Policy<L, A> {
        fn from(value: MulticlassPolicy<L, A>) -> Self {
            Self {
                version: if value.floors.is_empty() { 1 } else { 2 },
                floors: Some(
                    value
                        .floors
                        .iter()
                        .map(|floor| {
                            (
                                floor.class,
                                floor.action,
                                Exact(floor.prevalence),
                                floor.cut,
                            )
                        })
                        .collect(),
                ),
                calibration: value.calibration,
                source: value.source,
                prevalence: value.prevalence,
                costs: value.costs,
            }
        }
    }

    impl<L: Label, A: Label> TryFrom<Policy<L, A>> for MulticlassPolicy<L, A> {
        type Error = Error;

        fn try_from(stored: Policy<L, A>) -> Result<Self> {
            let classes = stored.costs.classes.sorted();
            let suits = |t: &Temperature<L>| t.classes() == classes && t.floor().is_some();
            if !stored.calibration.as_ref().is_none_or(suits) {
                let expected = "a calibrator fitted on probabilities, for the classes of `costs`";
                return Err(Error::parameter(
                    "calibration",
                    format_args!("another"),
                    expected,
                ));
            }
            let floor = |(class, action, Exact(prevalence), cut)| match class < classes.len()
                && action < stored.costs.actions().len()
                && (1e-100..=1.0).contains(&prevalence)
            {
                true => Ok(Floor {
                    class,
                    action,
                    prevalence,
                    cut,
                }),
                false => Err(Error::parameter(
                    "floors",
                    format_args!("damaged"),
                    "classes and actions of `costs`",
                )),
            };
            let floors = stored
                .floors
                .into_iter()
                .flatten()
                .map(floor)
                .collect::<Result<_>>()?;
            Ok(Self {
                floors,
                ..Self::new(
                    stored.calibration,
                    stored.source,
                    stored.prevalence,
                    stored.costs,
                )?
            })
        }
    }
}
