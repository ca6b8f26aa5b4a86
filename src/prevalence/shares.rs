//! Each class's share of a population.

use std::borrow::Borrow;
use std::fmt;

use crate::base::label::{self, Encoded};
use crate::base::per_class::PerClass;
use crate::base::probability;
use crate::data::Weighted;
use crate::{Error, Label, Result};

/// Each class's share of a population. The shares sum to 1, and some may be 0.
///
/// A prevalence belongs to a population: training, validation and deployment each have their own.
///
/// ```
/// use counterweight::prevalence::Prevalence;
///
/// let trained_at = Prevalence::from_labels(&["ok", "fraud", "ok", "ok"])?;
/// assert_eq!(trained_at.get(&"fraud"), Some(0.25));
///
/// let deployed = Prevalence::new([("ok", 0.95), ("fraud", 0.05)])?;
/// assert_eq!(deployed.classes(), ["fraud", "ok"]);
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(
    feature = "serde",
    doc = crate::base::stored::note!(),
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "stored::Prevalence<L>", try_from = "stored::Prevalence<L>")
)]
pub struct Prevalence<L: Label> {
    shares: PerClass<L, f64>,
}

impl<L: Label> Prevalence<L> {
    /// Takes each class with its share, in any order. Rounded shares are renormalised, within the
    /// same [tolerance](crate#probabilities) as a row of probabilities.
    ///
    /// # Errors
    ///
    /// If a class is named twice, a share is outside [0, 1], or the shares do not sum to 1.
    pub fn new(shares: impl IntoIterator<Item = (L, f64)>) -> Result<Self> {
        let (classes, shares) = label::sorted_pairs("shares", shares)?;
        check(&classes, &shares)?;
        Ok(Self::from_masses(classes, shares))
    }

    /// The same share for every class: the prevalence of balanced data.
    ///
    /// # Errors
    ///
    /// If there is no class, or one is named twice.
    pub fn uniform(classes: impl IntoIterator<Item = L>) -> Result<Self> {
        let classes = label::sorted_classes("classes", classes)?;
        let masses = vec![1.0; classes.len()];
        Ok(Self::from_masses(classes, masses))
    }

    /// Each class's share of the rows, or of their [weight](Weighted). A class whose rows all weigh
    /// 0 has a share of 0.
    ///
    /// # Errors
    ///
    /// If `labels` is empty, or its weights are not valid.
    pub fn from_labels<'a>(labels: impl Into<Weighted<'a, L>>) -> Result<Self>
    where
        L: 'a,
    {
        let (labels, weights) = labels.into().read("labels")?;
        let encoded = Encoded::new("labels", labels)?;
        let masses = encoded.masses(&weights);
        Ok(Self::from_masses(encoded.classes, masses))
    }

    /// Normalises the masses of sorted classes. Their total must be finite and above 0.
    pub(crate) fn from_masses(classes: Vec<L>, mut masses: Vec<f64>) -> Self {
        let total: f64 = masses.iter().sum();
        debug_assert!(total > 0.0 && total.is_finite() && classes.len() == masses.len());
        // Adding 0 turns −0 into 0.
        masses
            .iter_mut()
            .for_each(|mass| *mass = *mass / total + 0.0);
        Self {
            shares: PerClass::from_sorted(classes, masses),
        }
    }

    /// The classes, sorted. Probability columns follow this order.
    pub fn classes(&self) -> &[L] {
        self.shares.classes()
    }

    /// The shares, in the order of [`classes`](Self::classes).
    pub fn shares(&self) -> &[f64] {
        self.shares.values()
    }

    /// Each class with its share, in class order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&L, f64)> + DoubleEndedIterator + Clone {
        self.shares.iter()
    }

    /// The share of a class, or `None` if it is not listed.
    pub fn get<Q: Ord + ?Sized>(&self, class: &Q) -> Option<f64>
    where
        L: Borrow<Q>,
    {
        self.shares.get(class)
    }
}

fn check<L: Label>(classes: &[L], shares: &[f64]) -> Result<()> {
    if let Some(at) = shares.iter().position(|share| !(0.0..=1.0).contains(share)) {
        let expected = "a share from 0 to 1 (for counts, use `ClassCounts`)";
        return Err(Error::class_parameter(
            "shares",
            &classes[at],
            shares[at],
            expected,
        ));
    }
    probability::check_sum("shares", None, shares.iter().sum(), shares.len())
}

impl<L: Label> fmt::Display for Prevalence<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.shares.write(f, "share")
    }
}

#[cfg(feature = "serde")]
mod stored {
    use crate::base::stored::{check_per_class, versioned};
    use crate::{Error, Label, Result};

    versioned! {
        #[versions(1..=1)]
        pub(super) struct Prevalence<L> {
            classes: Vec<L>,
            shares: Vec<f64>,
        }
    }

    impl<L: Label> From<super::Prevalence<L>> for Prevalence<L> {
        fn from(value: super::Prevalence<L>) -> Self {
            let (classes, shares) = value.shares.into_parts();
            Self {
                version: 1,
                classes,
                shares,
            }
        }
    }

    impl<L: Label> TryFrom<Prevalence<L>> for super::Prevalence<L> {
        type Error = Error;

        fn try_from(
            Prevalence {
                classes, shares, ..
            }: Prevalence<L>,
        ) -> Result<Self> {
            check_per_class(&classes, ("shares", shares.len()))?;
            super::check(&classes, &shares)?;
            // Renormalising what was saved would change its last bits.
            let rounding = 2.0 * f64::EPSILON * shares.len() as f64;
            if (shares.iter().sum::<f64>() - 1.0).abs() <= rounding {
                Ok(Self {
                    shares: super::PerClass::from_sorted(classes, shares),
                })
            } else {
                Ok(Self::from_masses(classes, shares))
            }
        }
    }
}
