//! The change from one class prior to another.

mod apply;

use std::borrow::Borrow;
use std::fmt;

use super::Prevalence;
use crate::base::error::name;
use crate::base::per_class::PerClass;
use crate::base::{float, label};
use crate::{Error, Label, Result};

/// A power of two that factors are multiplied by, so that the product of the smallest factor and
/// the smallest probability is still above 0. Sums stay finite, as a row sums to about 1.
const LIFT: f64 = 1.0 / f64::MIN_POSITIVE;

/// Moves probabilities from the class prior at which they are calibrated to another.
///
/// From prior `a` to prior `b`, each class's probability is multiplied by the factor `b_k / a_k`
/// and the row is renormalised:
///
/// ```text
/// p'_k = p_k (b_k / a_k) / Σ_i p_i (b_i / a_i)
/// ```
///
/// This is Bayes' rule, given two assumptions: the probabilities are calibrated at `a`, and the
/// rows of each class look the same in both populations. Class weights, samplers and prevalence
/// estimates all return one of these.
///
/// ```
/// use counterweight::prevalence::{Prevalence, PriorShift};
///
/// let balanced = Prevalence::uniform(["fraud", "ok"])?;
/// let deployed = Prevalence::new([("fraud", 0.05), ("ok", 0.95)])?;
/// let shift = PriorShift::new(&balanced, &deployed)?;
///
/// let moved = shift.apply_binary(&[0.7_f64], &"fraud")?;
/// assert!((moved[0] - 0.109375).abs() < 1e-15);
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(
    feature = "serde",
    doc = crate::base::stored::note!(),
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "stored::PriorShift<L>", try_from = "stored::PriorShift<L>")
)]
pub struct PriorShift<L: Label> {
    /// The largest is 1, and each is 0 or a normal float, so that it has a finite reciprocal.
    factors: PerClass<L, f64>,
}

impl<L: Label> PriorShift<L> {
    /// The shift from `source`, at which the probabilities are calibrated, to `target`.
    ///
    /// It has the classes of `source`. One that `target` lacks goes to probability 0.
    ///
    /// # Errors
    ///
    /// If `target` gives a share to a class that has none in `source`, or two factors are more
    /// than about 1e307 times apart.
    pub fn new(source: &Prevalence<L>, target: &Prevalence<L>) -> Result<Self> {
        for (class, share) in target.iter() {
            if share > 0.0 && source.get(class).unwrap_or(0.0) == 0.0 {
                let remedy = "a model that never saw a class cannot be shifted to it, so take it \
                              out of the target or check its spelling";
                return Err(Error::missing_class("source", class, remedy));
            }
        }
        let factors = source.iter().map(|(class, from)| match target.get(class) {
            Some(to) if to > 0.0 => to / from,
            _ => 0.0,
        });
        Self::from_sorted(source.classes().to_vec(), factors.collect())
    }

    /// The shift that multiplies each class's probability by a stated factor, such as the
    /// reciprocal of the rate at which the class was sampled. Only the factors' ratios matter.
    ///
    /// # Errors
    ///
    /// If a class is named twice, a factor is negative or not finite, all are 0, or two are more
    /// than about 1e307 times apart.
    pub fn from_factors(factors: impl IntoIterator<Item = (L, f64)>) -> Result<Self> {
        let (classes, factors) = label::sorted_pairs("factors", factors)?;
        Self::from_stated(classes, factors)
    }

    fn from_stated(classes: Vec<L>, factors: Vec<f64>) -> Result<Self> {
        if let Some(at) = factors
            .iter()
            .position(|factor| !(0.0..f64::INFINITY).contains(factor))
        {
            let expected = "a finite number, 0 or more";
            return Err(Error::class_parameter(
                "factors",
                &classes[at],
                factors[at],
                expected,
            ));
        }
        Self::from_sorted(classes, factors)
    }

    /// Normalises the factors, 0 or more, of classes that are already sorted and distinct.
    pub(crate) fn from_sorted(classes: Vec<L>, mut factors: Vec<f64>) -> Result<Self> {
        let largest = float::max(&factors);
        if largest <= 0.0 {
            let cause = "it rules out every class, so give at least one a share or factor above 0";
            return Err(Error::Undefined {
                quantity: "the prior shift",
                class: None,
                cause,
            });
        }
        for factor in &mut factors {
            let scaled = factor.abs() / largest;
            if *factor > 0.0 && !scaled.is_normal() {
                return Err(TOO_FAR_APART);
            }
            *factor = scaled;
        }
        Ok(Self {
            factors: PerClass::from_sorted(classes, factors),
        })
    }

    /// The classes, sorted. Probability columns follow this order.
    pub fn classes(&self) -> &[L] {
        self.factors.classes()
    }

    /// The factors, in the order of [`classes`](Self::classes), scaled so that the largest is 1.
    pub fn factors(&self) -> &[f64] {
        self.factors.values()
    }

    /// Each class with its factor, in class order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&L, f64)> + DoubleEndedIterator + Clone {
        self.factors.iter()
    }

    /// The factor of a class, or `None` if it is not listed.
    pub fn get<Q: Ord + ?Sized>(&self, class: &Q) -> Option<f64>
    where
        L: Borrow<Q>,
    {
        self.factors.get(class)
    }

    /// The same shift over all of a model's `classes`, for when its training rows lacked some. Each
    /// added class gets the smallest factor above 0.
    ///
    /// # Errors
    ///
    /// If `classes` names one twice, or lacks one that this shift has.
    pub fn with_classes(&self, classes: impl IntoIterator<Item: Borrow<L>>) -> Result<Self> {
        let above_zero = self.factors().iter().copied().filter(|&f| f > 0.0);
        let (classes, factors) =
            extend_to_classes(&self.factors, classes, above_zero.fold(1.0, f64::min))?;
        Self::from_sorted(classes, factors)
    }

    /// The shift that undoes this one.
    ///
    /// # Errors
    ///
    /// If this one sends a class to 0, from which there is no way back.
    pub fn inverse(&self) -> Result<Self> {
        if let Some((class, _)) = self.iter().find(|&(_, factor)| factor == 0.0) {
            return Err(Error::Undefined {
                quantity: "the inverse shift",
                class: Some(name(class)),
                cause: "its probability was sent to 0, so keep the original probabilities instead",
            });
        }
        Self::from_sorted(
            self.classes().to_vec(),
            self.factors().iter().map(|f| f.recip()).collect(),
        )
    }

    /// One shift that applies this one and then `next`: a → b followed by b → c is a → c.
    ///
    /// # Errors
    ///
    /// If the two have different classes (`next` may lack those that this one sends to 0), if
    /// together they rule out every class, or if two factors end more than about 1e307 times apart.
    pub fn then(&self, next: &Self) -> Result<Self> {
        for class in next.classes() {
            label::require("next", self.classes(), class)?;
        }
        let factors = self.iter().map(|(class, first)| match next.get(class) {
            Some(second) => Ok(first * LIFT * second),
            None if first == 0.0 => Ok(0.0),
            None => Err(Error::missing_class(
                "next",
                class,
                "build both shifts on the same classes",
            )),
        });
        Self::from_sorted(self.classes().to_vec(), factors.collect::<Result<_>>()?)
    }
}

/// The declared `classes`, sorted, each with its `known` value or else that of an `absent` class.
pub(crate) fn extend_to_classes<L: Label>(
    known: &PerClass<L, f64>,
    classes: impl IntoIterator<Item: Borrow<L>>,
    absent: f64,
) -> Result<(Vec<L>, Vec<f64>)> {
    let classes = label::sorted_copies("classes", classes)?;
    let is_left_out = |class: &&L| classes.binary_search(class).is_err();
    if let Some(class) = known.classes().iter().find(is_left_out) {
        let remedy = "list every class of the model, with those that the rows have";
        return Err(Error::missing_class("classes", class, remedy));
    }
    let value = |class: &L| known.get(class).unwrap_or(absent);
    let values = classes.iter().map(value).collect();
    Ok((classes, values))
}

const TOO_FAR_APART: Error = Error::OutOfRange {
    quantity: "the ratio between two classes' factors",
    remedy: "use shares or weights that are less than 1e300 times apart",
};

impl<L: Label> fmt::Display for PriorShift<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.factors.write(f, "factor")
    }
}

#[cfg(feature = "serde")]
mod stored {
    use crate::base::stored::{check_per_class, versioned};
    use crate::{Error, Label, Result};

    versioned! {
        #[versions(1..=1)]
        pub(super) struct PriorShift<L> {
            classes: Vec<L>,
            factors: Vec<f64>,
        }
    }

    impl<L: Label> From<super::PriorShift<L>> for PriorShift<L> {
        fn from(value: super::PriorShift<L>) -> Self {
            let (classes, factors) = value.factors.into_parts();
            Self {
                version: 1,
                classes,
                factors,
            }
        }
    }

    impl<L: Label> TryFrom<PriorShift<L>> for super::PriorShift<L> {
        type Error = Error;

        fn try_from(stored: PriorShift<L>) -> Result<Self> {
            check_per_class(&stored.classes, ("factors", stored.factors.len()))?;
            Self::from_stated(stored.classes, stored.factors)
        }
    }
}
