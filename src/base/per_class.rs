//! A value for each class.

use std::borrow::Borrow;
use std::fmt::{self, Debug};

use super::error::Result;
use super::label::{self, Label};
use super::table;

/// Distinct classes in sorted order, each with a value.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct PerClass<L, T> {
    classes: Vec<L>,
    values: Vec<T>,
}

impl<L: Label, T: Copy> PerClass<L, T> {
    /// Wraps sorted, distinct classes and a value for each.
    pub(crate) fn from_sorted(classes: Vec<L>, values: Vec<T>) -> Self {
        debug_assert_eq!(classes.len(), values.len());
        Self { classes, values }
    }

    pub(crate) fn classes(&self) -> &[L] {
        &self.classes
    }

    pub(crate) fn values(&self) -> &[T] {
        &self.values
    }

    #[cfg(feature = "serde")]
    pub(crate) fn into_parts(self) -> (Vec<L>, Vec<T>) {
        (self.classes, self.values)
    }

    pub(crate) fn iter(
        &self,
    ) -> impl ExactSizeIterator<Item = (&L, T)> + DoubleEndedIterator + Clone {
        self.classes.iter().zip(self.values.iter().copied())
    }

    pub(crate) fn get<Q: Ord + ?Sized>(&self, class: &Q) -> Option<T>
    where
        L: Borrow<Q>,
    {
        label::position(&self.classes, class).map(|at| self.values[at])
    }

    /// The values of `positive` and of the other class. Errors name the argument `self`. `expected`
    /// says what to do with more than two classes.
    pub(crate) fn binary<Q: Ord + Debug + ?Sized>(
        &self,
        positive: &Q,
        expected: &'static str,
    ) -> Result<[T; 2]>
    where
        L: Borrow<Q>,
    {
        let at = label::positive_of_two("self", &self.classes, positive, expected)?;
        Ok([self.values[at], self.values[1 - at]])
    }
}

impl<L: Label> PerClass<L, f64> {
    /// Writes a table, for `Display`.
    pub(crate) fn write(&self, f: &mut fmt::Formatter<'_>, heading: &str) -> fmt::Result {
        table::write_per_class(f, heading, self.iter())
    }
}
