//! Pieces of the serialised format.
//!
//! Each stored type converts to and from a private struct declared with [`versioned`].
//! Loading validates as the constructors do.

mod number;
#[cfg(test)]
mod tests;
pub(crate) mod versions;

use super::error::{Error, Result};
use super::input;
use super::label::{self, Label};

pub(crate) use number::{Exact, Extended};
pub(crate) use versions::versioned;

/// Ends a stored type's doc, since rustdoc does not say which feature a derived impl needs.
macro_rules! note {
    () => {
        "\n\nWith the `serde` feature it can be [saved](crate::manual::interop#saving-what-you-fit)."
    };
}
pub(crate) use note;

/// Checks that stored classes are distinct and in order.
///
/// They are not sorted on loading: if the label type's order has changed since they were saved,
/// the model's probability columns no longer match it either.
pub(crate) fn check_classes<L: Label>(classes: &[L]) -> Result<()> {
    if label::sorted_classes("classes", classes.iter())?
        .into_iter()
        .eq(classes)
    {
        Ok(())
    } else {
        Err(Error::parameter(
            "classes",
            format_args!("unsorted"),
            "the order of the label type",
        ))
    }
}

/// As [`check_classes`], and that `argument` has one value for each.
pub(crate) fn check_per_class<L: Label>(
    classes: &[L],
    argument: (&'static str, usize),
) -> Result<()> {
    check_classes(classes)?;
    input::same_length(argument, ("classes", classes.len()))
}
