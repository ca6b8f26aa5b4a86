//! Policies, which turn a model's scores into probabilities and decisions. `pipeline` exports them.

mod adaptive;
mod binary;
mod column_costs;
mod decider;
mod floors;
mod multiclass;
mod rule;

pub use adaptive::Adaptive;
pub use binary::Policy;
pub(crate) use binary::find_positive;
pub use column_costs::ColumnCosts;
pub use floors::RecallFloors;
pub(crate) use floors::{about, claimants};
pub use multiclass::MulticlassPolicy;
pub use rule::Rule;
pub(crate) use rule::{BinaryScores, FittedRule, GroupIds};

use crate::base::label;
use crate::prevalence::Prevalence;
use crate::{Error, Label, Result};

/// Checks that `argument` lists exactly these `classes`. Only `found` need be sorted.
pub(crate) fn check_classes<L: Label>(
    (argument, found): (&'static str, &[L]),
    classes: &[L],
) -> Result<()> {
    let classes = label::sorted_classes("classes", classes)?;
    for class in found {
        label::require::<_, &L>(argument, &classes, &class)?;
    }
    match classes
        .into_iter()
        .find(|class| found.binary_search(class).is_err())
    {
        Some(class) => Err(Error::missing_class(argument, class, "include every class")),
        None => Ok(()),
    }
}

/// Checks that a prevalence rules no class out.
fn check_shares<L: Label>(prevalence: &Prevalence<L>) -> Result<()> {
    match prevalence.iter().find(|&(_, share)| share == 0.0) {
        Some((class, _)) => Err(Error::missing_class(
            "prevalence",
            class,
            "a share of 0 would rule it out whatever the model says, so give it a small one",
        )),
        None => Ok(()),
    }
}

/// The prevalence of `classes` that have these total weights.
///
/// A class with none counts as half the smallest other, since a share of 0 would rule it out.
pub(crate) fn class_prior<L: Label>(classes: &[L], masses: &[f64]) -> Prevalence<L> {
    Prevalence::from_masses(classes.to_vec(), above_zero(masses))
}

fn above_zero(masses: &[f64]) -> Vec<f64> {
    let present = masses.iter().copied().filter(|&mass| mass > 0.0);
    let least = present.fold(f64::INFINITY, f64::min) / 2.0;
    masses.iter().map(|mass| mass.max(least)).collect()
}
