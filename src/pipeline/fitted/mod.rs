//! A trained model together with its policy.

mod binary;
mod multiclass;
#[cfg(feature = "serde")]
mod stored;

use std::fmt;

pub use self::multiclass::MulticlassFitted;
use super::model::Trained;
use super::notes::Notes;
use super::{ColumnCosts, MulticlassPolicy, Policy};
use crate::data::Schema;
use crate::prevalence::{Monitor, Prevalence};
use crate::{Error, Label, Result};

/// A fitted pipeline, as [`Pipeline::fit_binary`](super::Pipeline::fit_binary) returns it: the
/// schema, the preparation `T`, the model `M` and its policy `P`, which together turn rows into
/// decisions. [`MulticlassFitted`] is the same for any number of classes.
///
/// If it was fitted on a [`Table`](crate::data::Table), it finds the columns of new rows by name.
///
/// It can be saved with serde if the model and the preparation can. Printing it shows the policy,
/// and whether the fit found duplicate rows or had to skip splits.
///
/// It decides from rows:
///
/// ```
/// # use counterweight::ndarray::Array2;
/// # use counterweight::pipeline::{Fitted, LogisticModel};
/// # fn serve(fitted: &Fitted<bool, LogisticModel>, x: &Array2<f64>) -> counterweight::Result<()> {
/// let (p, flagged) = (fitted.probabilities(x)?, fitted.decide(x)?);
/// # Ok(()) }
/// ```
///
/// The policy inside takes the model's raw scores. Passing it calibrated probabilities would void a
/// guarantee, so there is no accessor for it:
///
/// ```compile_fail,E0599
/// # use counterweight::ndarray::Array2;
/// # use counterweight::pipeline::{Fitted, LogisticModel};
/// # fn serve(fitted: &Fitted<bool, LogisticModel>, x: &Array2<f64>) -> counterweight::Result<()> {
/// let flagged = fitted.policy().decide(&fitted.probabilities(x)?)?;
/// # Ok(()) }
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Fitted<L: Label, M, T = (), P = Policy<L>> {
    pub(super) schema: Schema,
    pub(super) model: Trained<M, T>,
    pub(super) policy: P,
    /// If set, the policy holds the costs at the column's mean, which are only printed.
    pub(super) column_costs: Option<ColumnCosts>,
    pub(super) monitor: Option<Monitor<L>>,
    /// The model whose scores are monitored, if that is not the served model.
    pub(super) watched: Option<Trained<M, T>>,
    pub(super) notes: Notes,
}

/// What [`Policy`] and [`MulticlassPolicy`] share.
pub trait AnyPolicy<L: Label>: Sized + fmt::Display {
    fn classes(&self) -> &[L];
    fn prevalence(&self) -> &Prevalence<L>;
    fn at_prevalence(&self, prevalence: &Prevalence<L>) -> Result<Self>;
}

macro_rules! any_policy {
    ($policy:ident<L $(, $action:ident)?>) => {
        impl<L: Label $(, $action: Label)?> AnyPolicy<L> for $policy<L $(, $action)?> {
            fn classes(&self) -> &[L] {
                self.classes()
            }

            fn prevalence(&self) -> &Prevalence<L> {
                self.prevalence()
            }

            fn at_prevalence(&self, prevalence: &Prevalence<L>) -> Result<Self> {
                self.at_prevalence(prevalence)
            }
        }
    };
}

any_policy!(Policy<L>);
any_policy!(MulticlassPolicy<L, A>);

impl<L: Label, M, T, P: AnyPolicy<L>> Fitted<L, M, T, P> {
    /// The columns of the training rows.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The classes: two in sorted order, or else in the order of the costs.
    pub fn classes(&self) -> &[L] {
        self.policy.classes()
    }

    /// The class prior that the probabilities assume.
    pub fn prevalence(&self) -> &Prevalence<L> {
        self.policy.prevalence()
    }

    /// Adjusts the probabilities [to another prevalence](Policy::at_prevalence). The decisions of a
    /// guarantee do not change.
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
        self.model.preparation.as_ref()
    }

    /// Returns the policy alone, for a model that will be served elsewhere. The policy takes that
    /// model's raw scores.
    ///
    /// # Errors
    ///
    /// If the costs depend on a column, which a policy does not see.
    pub fn into_policy(self) -> Result<P> {
        match self.column_costs {
            Some(_) => Err(Error::Undefined {
                quantity: "the policy alone",
                class: None,
                cause: "its costs depend on a column, so keep the fitted pipeline",
            }),
            None => Ok(self.policy),
        }
    }
}

impl<L: Label, M, T, P: AnyPolicy<L>> fmt::Display for Fitted<L, M, T, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(costs) = &self.column_costs {
            writeln!(
                f,
                "{}\nfor a row with that column's mean:",
                costs.describe(&self.schema)
            )?;
        }
        self.policy.fmt(f)?;
        self.notes.fmt(f)
    }
}
