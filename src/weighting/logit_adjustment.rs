//! Offsets that rebalance a model through its logits.

use std::borrow::Borrow;
use std::fmt::{self, Debug};

use super::class_weights::TOO_FAR_APART;
use crate::base::per_class::PerClass;
use crate::base::{float, input};
use crate::prevalence::{Prevalence, PriorShift, extend_to_classes};
use crate::{Error, Label, Result};

/// The offsets `τ ln π_k` of logit adjustment, for class shares `π`.
///
/// Add the offsets to the logits inside the training loss, and leave them out when predicting.
/// They account for the class sizes, so with τ = 1 the model's own logits learn the probabilities
/// of balanced data, whose largest maximises balanced accuracy. No row gets a large weight, which
/// keeps gradients steady. In a booster, pass the offsets as the base margin.
///
/// To adjust a model that was trained without them, subtract the offsets from its logits, or apply
/// the [inverse](PriorShift::inverse) of [`correction`](Self::correction).
///
/// From Menon, Jayasumana, Rawat, Jain, Veit and Kumar (2021), *Long-Tail Learning via Logit
/// Adjustment*.
///
/// ```
/// use counterweight::ndarray::{aview1, array};
/// use counterweight::prevalence::Prevalence;
/// use counterweight::weighting::{LogitAdjustment, Loss};
///
/// let y = ["cat", "cat", "cat", "lynx"];
/// let adjustment = LogitAdjustment::new(&Prevalence::from_labels(&y)?, 1.0)?;
///
/// // In training. Logits of 0 are already the best constant: their gradients cancel.
/// let logits = array![[0.0, 0.0], [0.0, 0.0], [0.0, 0.0], [0.0, 0.0]];
/// let adjusted = &logits + &aview1(adjustment.offsets());
/// let terms = Loss::log().evaluate(&y, &adjusted, ["cat", "lynx"])?;
/// assert!(terms.gradient().column(0).sum().abs() < 1e-12);
///
/// // In serving, when true probabilities are wanted.
/// let p = adjustment.correction().apply(&array![[0.5_f64, 0.5]])?;
/// assert!((p[[0, 1]] - 0.25).abs() < 1e-12);
/// # Ok::<(), counterweight::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(
    feature = "serde",
    doc = crate::base::stored::note!(),
    derive(serde::Serialize, serde::Deserialize),
    serde(
        into = "stored::LogitAdjustment<L>",
        try_from = "stored::LogitAdjustment<L>"
    )
)]
pub struct LogitAdjustment<L: Label> {
    offsets: PerClass<L, f64>,
    /// Built with the offsets, so that asking for it cannot fail.
    correction: PriorShift<L>,
}

impl<L: Label> LogitAdjustment<L> {
    /// The offsets for the `prevalence` of the training rows. A `tau` of 1 balances the classes, 0
    /// changes nothing, and more than 1 favours the rare ones. If the model has classes that the
    /// rows lack, add them with [`with_classes`](Self::with_classes).
    ///
    /// # Errors
    ///
    /// If a class has a share of 0, or `tau` is negative, not finite, or so large that the
    /// correction leaves the range of `f64`.
    pub fn new(prevalence: &Prevalence<L>, tau: f64) -> Result<Self> {
        input::non_negative("tau", tau)?;
        if let Some((class, _)) = prevalence.iter().find(|&(_, share)| share == 0.0) {
            let remedy = "its offset would be infinite, so leave it out or give it a share";
            return Err(Error::missing_class("prevalence", class, remedy));
        }
        // Adding 0 turns −0 into 0.
        let offsets = prevalence.iter().map(|(_, share)| tau * share.ln() + 0.0);
        Self::from_sorted(prevalence.classes().to_vec(), offsets.collect())
    }

    fn from_sorted(classes: Vec<L>, offsets: Vec<f64>) -> Result<Self> {
        let largest = float::max(&offsets);
        let factors: Vec<f64> = offsets.iter().map(|z| (z - largest).exp()).collect();
        if !factors.iter().all(|factor| factor.is_normal()) {
            return Err(TOO_FAR_APART);
        }
        Ok(Self {
            offsets: PerClass::from_sorted(classes.clone(), offsets),
            correction: PriorShift::from_sorted(classes, factors)?,
        })
    }

    /// The same offsets over all of a model's `classes`, for when the rows lack some. Each added
    /// class gets the offset of the rarest class.
    ///
    /// # Errors
    ///
    /// If `classes` names one twice, or lacks one that has an offset.
    pub fn with_classes(&self, classes: impl IntoIterator<Item: Borrow<L>>) -> Result<Self> {
        let lowest = self.offsets().iter().copied().fold(0.0, f64::min);
        let (classes, offsets) = extend_to_classes(&self.offsets, classes, lowest)?;
        Self::from_sorted(classes, offsets)
    }

    /// The classes, sorted. Logit columns follow this order.
    pub fn classes(&self) -> &[L] {
        self.offsets.classes()
    }

    /// The offsets of softmax logits, in the order of [`classes`](Self::classes).
    pub fn offsets(&self) -> &[f64] {
        self.offsets.values()
    }

    /// Each class with its offset, in class order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&L, f64)> + DoubleEndedIterator + Clone {
        self.offsets.iter()
    }

    /// The offset of a class, or `None` if it is not listed.
    pub fn get<Q: Ord + ?Sized>(&self, class: &Q) -> Option<f64>
    where
        L: Borrow<Q>,
    {
        self.offsets.get(class)
    }

    /// The offset for a model with one logit, the log odds of the `positive` one of two classes.
    ///
    /// # Errors
    ///
    /// If there are not two classes with `positive` among them.
    pub fn offset_binary<Q: Ord + Debug + ?Sized>(&self, positive: &Q) -> Result<f64>
    where
        L: Borrow<Q>,
    {
        let expected = "2 (for more, add `offsets` to a logit for each class)";
        let [positive, negative] = self.offsets.binary(positive, expected)?;
        Ok(positive - negative)
    }

    /// The shift that takes the model's own output, without the offsets, back to the probabilities
    /// of the training rows. It multiplies each class's probability by `π_k^τ`.
    pub fn correction(&self) -> PriorShift<L> {
        self.correction.clone()
    }
}

impl<L: Label> fmt::Display for LogitAdjustment<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.offsets.write(f, "offset")
    }
}

#[cfg(feature = "serde")]
mod stored {
    use crate::base::input;
    use crate::base::stored::{check_per_class, versioned};
    use crate::{Error, Label, Result};

    versioned! {
        #[versions(1..=1)]
        pub(super) struct LogitAdjustment<L: Label> {
            classes: Vec<L>,
            offsets: Vec<f64>,
        }
    }

    impl<L: Label> From<super::LogitAdjustment<L>> for LogitAdjustment<L> {
        fn from(value: super::LogitAdjustment<L>) -> Self {
            Self {
                version: 1,
                classes: value.classes().to_vec(),
                offsets: value.offsets().to_vec(),
            }
        }
    }

    impl<L: Label> TryFrom<LogitAdjustment<L>> for super::LogitAdjustment<L> {
        type Error = Error;

        fn try_from(stored: LogitAdjustment<L>) -> Result<Self> {
            check_per_class(&stored.classes, ("offsets", stored.offsets.len()))?;
            let expected = "a finite number, 0 or less";
            input::check_each("offsets", &stored.offsets, None, expected, |offset| {
                offset <= 0.0 && offset.is_finite()
            })?;
            Self::from_sorted(stored.classes, stored.offsets)
        }
    }
}
