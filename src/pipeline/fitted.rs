//! A trained model together with its policy.

use std::fmt;

use ndarray::{Array1, Array2, AsArray, Axis, Ix2};

use super::model::Trained;
use super::notes::Notes;
use super::{Classifier, MulticlassPolicy, Policy, Transform};
use crate::prevalence::{Monitor, Prevalence, Status};
use crate::{Float, Label, Result};

/// What [`Pipeline::fit_binary`](super::Pipeline::fit_binary) gives: the preparation, the model and
/// its [`Policy`], which together go from features to decisions.
///
/// It can be saved with serde if the model `M` and the preparation `T` can. Printing it prints the
/// policy, and says if the fit met copies of rows or had to skip splits.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Deserialize),
    serde(from = "stored::Binary<Trained<M, T>, Policy<L>, Monitor<L>>"),
    serde(bound = "L: serde::Deserialize<'de>, Trained<M, T>: serde::Deserialize<'de>")
)]
pub struct Fitted<L: Label, M, T = ()> {
    pub(super) model: Trained<M, T>,
    pub(super) policy: Policy<L>,
    pub(super) monitor: Option<Monitor<L>>,
    pub(super) notes: Notes,
}

impl<L: Label, M, T> Fitted<L, M, T> {
    /// The probability that each row is positive.
    ///
    /// # Errors
    ///
    /// As for [`scores`](Self::scores).
    pub fn probabilities<'x, F: Float>(&self, x: impl AsArray<'x, F, Ix2>) -> Result<Array1<f64>>
    where
        M: Classifier<F>,
        T: Transform<F>,
    {
        self.policy.probabilities(&self.scores(x)?)
    }

    /// Whether to flag each row.
    ///
    /// # Errors
    ///
    /// As for [`scores`](Self::scores).
    pub fn decide<'x, F: Float>(&self, x: impl AsArray<'x, F, Ix2>) -> Result<Array1<bool>>
    where
        M: Classifier<F>,
        T: Transform<F>,
    {
        self.policy.decide(&self.scores(x)?)
    }

    /// The probability that one row is positive.
    ///
    /// # Errors
    ///
    /// As for [`scores`](Self::scores).
    pub fn probability<'x, F: Float>(&self, row: impl AsArray<'x, F>) -> Result<f64>
    where
        M: Classifier<F>,
        T: Transform<F>,
    {
        Ok(self.probabilities(row.into().insert_axis(Axis(0)))?[0])
    }

    /// Whether to flag one row.
    ///
    /// # Errors
    ///
    /// As for [`scores`](Self::scores).
    pub fn flags<'x, F: Float>(&self, row: impl AsArray<'x, F>) -> Result<bool>
    where
        M: Classifier<F>,
        T: Transform<F>,
    {
        Ok(self.decide(row.into().insert_axis(Axis(0)))?[0])
    }

    /// What the model itself says about each row, which is what its policy takes. After rebalancing
    /// these are not the [probabilities](Self::probabilities).
    ///
    /// # Errors
    ///
    /// If `x` has other columns than the training rows, the preparation or the model fails, or the
    /// model returns anything but probabilities.
    pub fn scores<'x, F: Float>(&self, x: impl AsArray<'x, F, Ix2>) -> Result<Array1<f64>>
    where
        M: Classifier<F>,
        T: Transform<F>,
    {
        Ok(self
            .model
            .scores(x.into(), 2)?
            .column(self.policy.positive)
            .to_owned())
    }

    /// The policy, which can be saved alone.
    pub fn policy(&self) -> &Policy<L> {
        &self.policy
    }

    /// A fresh monitor to [`observe`](Self::observe) new rows with, if a valid one can be had.
    ///
    /// That takes unweighted rows held out from the very model that is served, as for a guarantee,
    /// with scores that a monitor can tell apart. For costs the model is refitted on all rows, so
    /// there is none: keep some rows back, and [fit one](Monitor::fit) to their
    /// [scores](Self::scores).
    pub fn monitor(&self) -> Option<Monitor<L>> {
        self.monitor.clone()
    }

    /// [Updates](Monitor::update) `monitor` with the model's [scores](Self::scores) of the rows `x`.
    ///
    /// # Errors
    ///
    /// As for [`scores`](Self::scores).
    pub fn observe<'x, F: Float>(
        &self,
        monitor: &mut Monitor<L>,
        x: impl AsArray<'x, F, Ix2>,
    ) -> Result<Status>
    where
        M: Classifier<F>,
        T: Transform<F>,
    {
        monitor.update(&self.scores(x)?)
    }

    /// Moves the policy [to another class mix](Policy::at_prevalence). The decisions of a guarantee
    /// stay as they are.
    ///
    /// # Errors
    ///
    /// As for [`Policy::at_prevalence`]. Nothing is changed then.
    pub fn set_prevalence(&mut self, prevalence: &Prevalence<L>) -> Result<()> {
        self.policy = self.policy.at_prevalence(prevalence)?;
        Ok(())
    }

    /// The model, or one for each bag.
    pub fn models(&self) -> &[M] {
        &self.model.members
    }

    /// The fitted preparation, if there is one.
    pub fn preparation(&self) -> Option<&T> {
        self.model.preparation.first()
    }
}

/// What [`Pipeline::fit`](super::Pipeline::fit) gives: a [`Fitted`] for any number of classes `L`,
/// which chooses among the actions `A`.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Deserialize),
    serde(from = "stored::Multiclass<Trained<M, T>, MulticlassPolicy<L, A>>"),
    serde(bound = "MulticlassPolicy<L, A>: serde::Deserialize<'de>, \
                   Trained<M, T>: serde::Deserialize<'de>")
)]
pub struct MulticlassFitted<L: Label, A: Label, M, T = ()> {
    pub(super) model: Trained<M, T>,
    pub(super) policy: MulticlassPolicy<L, A>,
    pub(super) notes: Notes,
}

impl<L: Label, A: Label, M, T> MulticlassFitted<L, A, M, T> {
    /// For each row, the probability of each class, in sorted order.
    ///
    /// # Errors
    ///
    /// As for [`Fitted::scores`].
    pub fn probabilities<'x, F: Float>(&self, x: impl AsArray<'x, F, Ix2>) -> Result<Array2<f64>>
    where
        M: Classifier<F>,
        T: Transform<F>,
    {
        self.policy.probabilities(&self.scores(x)?)
    }

    /// For each row, the action of least expected cost.
    ///
    /// # Errors
    ///
    /// As for [`Fitted::scores`].
    pub fn decide<'x, F: Float>(&self, x: impl AsArray<'x, F, Ix2>) -> Result<Array1<A>>
    where
        M: Classifier<F>,
        T: Transform<F>,
    {
        self.policy.decide(&self.scores(x)?)
    }

    /// What the model itself says about each row, which is what its policy takes.
    ///
    /// # Errors
    ///
    /// As for [`Fitted::scores`].
    pub fn scores<'x, F: Float>(&self, x: impl AsArray<'x, F, Ix2>) -> Result<Array2<f64>>
    where
        M: Classifier<F>,
        T: Transform<F>,
    {
        self.model.scores(x.into(), self.policy.classes().len())
    }

    /// The policy, which can be saved alone.
    pub fn policy(&self) -> &MulticlassPolicy<L, A> {
        &self.policy
    }

    /// Moves the policy [to another class mix](MulticlassPolicy::at_prevalence).
    ///
    /// # Errors
    ///
    /// As for [`MulticlassPolicy::at_prevalence`]. Nothing is changed then.
    pub fn set_prevalence(&mut self, prevalence: &Prevalence<L>) -> Result<()> {
        self.policy = self.policy.at_prevalence(prevalence)?;
        Ok(())
    }

    /// The model, or one for each bag.
    pub fn models(&self) -> &[M] {
        &self.model.members
    }

    /// The fitted preparation, if there is one.
    pub fn preparation(&self) -> Option<&T> {
        self.model.preparation.first()
    }
}

impl<L: Label, M, T> fmt::Display for Fitted<L, M, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.policy.fmt(f)?;
        self.notes.fmt(f)
    }
}

impl<L: Label, A: Label, M, T> fmt::Display for MulticlassFitted<L, A, M, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.policy.fmt(f)?;
        self.notes.fmt(f)
    }
}

/// Saving borrows, as a model may be large or not `Clone`.
#[cfg(feature = "serde")]
mod stored {
    use serde::{Serialize, Serializer};

    use super::{Fitted, Monitor, MulticlassFitted, MulticlassPolicy, Notes, Policy, Trained};
    use crate::Label;
    use crate::base::stored::versioned;

    versioned! {
        #[versions(1..=2)]
        pub(super) struct Multiclass<M, P> {
            model: M,
            policy: P,
            #[versions(2..)]
            notes: Notes,
        }
    }

    versioned! {
        #[versions(1..=2)]
        pub(super) struct Binary<M, P, W> {
            model: M,
            policy: P,
            monitor: Option<W>,
            #[versions(2..)]
            notes: Notes,
        }
    }

    impl<L: Label + Serialize, M: Serialize, T: Serialize> Serialize for Fitted<L, M, T> {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            let stored = Binary {
                version: 2,
                model: &self.model,
                policy: &self.policy,
                monitor: self.monitor.as_ref(),
                notes: Some(self.notes),
            };
            stored.serialize(serializer)
        }
    }

    impl<L: Label, M, T> From<Binary<Trained<M, T>, Policy<L>, Monitor<L>>> for Fitted<L, M, T> {
        fn from(stored: Binary<Trained<M, T>, Policy<L>, Monitor<L>>) -> Self {
            Self {
                model: stored.model,
                policy: stored.policy,
                monitor: stored.monitor,
                notes: stored.notes.unwrap_or_default(),
            }
        }
    }

    impl<L, A, M: Serialize, T: Serialize> Serialize for MulticlassFitted<L, A, M, T>
    where
        L: Label + Serialize,
        A: Label + Serialize,
    {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            let (model, policy) = (&self.model, &self.policy);
            Multiclass {
                version: 2,
                model,
                policy,
                notes: Some(self.notes),
            }
            .serialize(serializer)
        }
    }

    impl<L: Label, A: Label, M, T> From<Multiclass<Trained<M, T>, MulticlassPolicy<L, A>>>
        for MulticlassFitted<L, A, M, T>
    {
        fn from(stored: Multiclass<Trained<M, T>, MulticlassPolicy<L, A>>) -> Self {
            Self {
                model: stored.model,
                policy: stored.policy,
                notes: stored.notes.unwrap_or_default(),
            }
        }
    }
}
