//! The crate's one error type.

use std::fmt::Debug;
use std::sync::Arc;

/// The result of a call that can fail with an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The error returned by every fallible call in the crate.
///
/// The fields say where the fault is, and the message says what to do about it. Rows and columns
/// count from 0, and a class appears as its `Debug` text. Match on variants and on the fields that
/// locate the fault; the wording of messages and of explanatory fields may improve.
///
/// ```
/// use counterweight::{Error, data::Weighted, prevalence::Prevalence};
///
/// let error = Prevalence::from_labels(Weighted::counts(&["a", "b"], &[1.0, -1.0])).unwrap_err();
/// assert!(matches!(error, Error::InvalidValue { argument: "weights", row: 1, .. }));
/// ```
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An input is empty.
    #[error("`{argument}` is empty: give it at least one {unit}")]
    #[non_exhaustive]
    Empty {
        /// The argument at fault.
        argument: &'static str,
        /// What it lacks, such as a row or a column.
        unit: &'static str,
    },

    /// Two inputs that describe the same rows differ in length.
    #[error(
        "`{argument}` has {} but `{reference}` has {expected}: give one for each",
        counted(*.found, "row")
    )]
    #[non_exhaustive]
    LengthMismatch {
        /// The argument at fault.
        argument: &'static str,
        /// The length of `argument`.
        found: usize,
        /// The argument that it must match.
        reference: &'static str,
        /// The length of `reference`.
        expected: usize,
    },

    /// A matrix has the wrong number of columns.
    #[error(
        "`{argument}` has {}: give it {expected}, one for each {unit}",
        counted(*.found, "column")
    )]
    #[non_exhaustive]
    ColumnMismatch {
        /// The argument at fault.
        argument: &'static str,
        /// The number of columns given.
        found: usize,
        /// The number of columns needed.
        expected: usize,
        /// What a column stands for.
        unit: &'static str,
    },

    /// One element of an array is not allowed.
    #[error("`{argument}` has {value:?} at {}: expected {expected}", place(*.row, *.column))]
    #[non_exhaustive]
    InvalidValue {
        /// The argument at fault.
        argument: &'static str,
        /// The element's row.
        row: usize,
        /// The element's column, in a matrix.
        column: Option<usize>,
        /// The element.
        value: f64,
        /// What is allowed.
        expected: &'static str,
    },

    /// An element that should be a probability is not one.
    #[error(
        "`{argument}` has {value:?} at {}, which is not a probability: {cause}",
        place(*.row, *.column)
    )]
    #[non_exhaustive]
    NotProbability {
        /// The argument at fault.
        argument: &'static str,
        /// The element's row.
        row: usize,
        /// The element's column, in a matrix.
        column: Option<usize>,
        /// The element.
        value: f64,
        /// The likely cause, and how to fix it.
        cause: &'static str,
    },

    /// Probabilities or shares are too far from summing to 1 for rounding to explain it.
    #[error(
        "`{argument}` sums to {sum:?}{}, not to 1 within {tolerance:.3}: include every class, \
         and divide by the sum if these are counts or one-vs-rest scores",
        .row.map(|row| format!(" in row {row}")).unwrap_or_default()
    )]
    #[non_exhaustive]
    NotNormalized {
        /// The argument at fault.
        argument: &'static str,
        /// The row, in a matrix.
        row: Option<usize>,
        /// The sum.
        sum: f64,
        /// How far from 1 the sum may be.
        tolerance: f64,
    },

    /// An option or a single value is not allowed.
    #[error("`{argument}` is {value}{}: expected {expected}", for_class(.class))]
    #[non_exhaustive]
    InvalidParameter {
        /// The argument or option at fault.
        argument: &'static str,
        /// The class that the value was given for, if any.
        class: Option<String>,
        /// The value.
        value: String,
        /// What is allowed.
        expected: String,
    },

    /// A class was named that is not among the known ones.
    #[error(
        "`{argument}` names class {class}, which is not among the classes {known}: check its \
         spelling, or include rows of it"
    )]
    #[non_exhaustive]
    UnknownClass {
        /// The argument at fault.
        argument: &'static str,
        /// The class.
        class: String,
        /// The first few known classes.
        known: String,
    },

    /// A list of classes names one twice.
    #[error("`{argument}` names class {class} twice: name each class once")]
    #[non_exhaustive]
    DuplicateClass {
        /// The argument at fault.
        argument: &'static str,
        /// The class.
        class: String,
    },

    /// A class that the call needs is absent, or has no rows, weight or share.
    #[error("`{argument}` has nothing for class {class}: {remedy}")]
    #[non_exhaustive]
    MissingClass {
        /// The argument at fault.
        argument: &'static str,
        /// The class.
        class: String,
        /// What to do.
        remedy: &'static str,
    },

    /// There are too few or too many classes for the method.
    #[error("the number of classes in `{argument}` is {found}: expected {expected}")]
    #[non_exhaustive]
    ClassCount {
        /// The argument at fault.
        argument: &'static str,
        /// The number of classes given.
        found: usize,
        /// What is allowed.
        expected: &'static str,
    },

    /// A class has too few rows for an option, such as the number of neighbours or folds.
    #[error(
        "class {class} has {}, too few for `{argument}` = {value}: {remedy}",
        counted(*.size, "row")
    )]
    #[non_exhaustive]
    ClassTooSmall {
        /// The class.
        class: String,
        /// The number of rows in the class.
        size: usize,
        /// The option that needs more rows.
        argument: &'static str,
        /// The option's value.
        value: usize,
        /// What to do.
        remedy: &'static str,
    },

    /// A sampler cannot bring a class to the size asked for.
    #[error("class {class} cannot go from {} to {target}: {remedy}", counted(*.size, "row"))]
    #[non_exhaustive]
    UnreachableTarget {
        /// The class.
        class: String,
        /// The number of rows in the class.
        size: usize,
        /// The number of rows asked for.
        target: usize,
        /// Why, and what to do.
        remedy: &'static str,
    },

    /// A sampler would remove every row of a class.
    #[error("no row of class {class} would be left: {remedy}")]
    #[non_exhaustive]
    ClassEmptied {
        /// The class.
        class: String,
        /// What to do.
        remedy: &'static str,
    },

    /// An oversampler selects no row of a class to generate synthetic rows from.
    #[error("class {class} has no row to make new rows from: {cause}")]
    #[non_exhaustive]
    NoBaseRows {
        /// The class.
        class: String,
        /// Why, and what to do.
        cause: &'static str,
    },

    /// All of a row's probability is on classes whose prior is 0.
    #[error(
        "row {row} has all its probability on classes whose prior is 0: \
         give those classes a small prior, or leave the row out"
    )]
    #[non_exhaustive]
    NoMass {
        /// The row.
        row: usize,
    },

    /// A quantity has no value on this input.
    #[error("{quantity} is undefined{}: {cause}", for_class(.class))]
    #[non_exhaustive]
    Undefined {
        /// The quantity.
        quantity: &'static str,
        /// The class for which the quantity is undefined, if the problem is with one class.
        class: Option<String>,
        /// Why, and what to do.
        cause: &'static str,
    },

    /// No candidate meets a constraint.
    #[error("no {candidate} meets the constraint: relax it")]
    #[non_exhaustive]
    Infeasible {
        /// What was searched for.
        candidate: &'static str,
    },

    /// The data fit many answers equally well.
    #[error("{quantity} is not identifiable: {cause}")]
    #[non_exhaustive]
    NotIdentifiable {
        /// What was to be estimated.
        quantity: &'static str,
        /// Why, and what to do.
        cause: &'static str,
    },

    /// A solver stopped before it converged.
    #[error(
        "{method} did not converge in {iterations} iterations (optimality gap {gap:e}, tolerance \
         {tolerance:e}): {remedy}"
    )]
    #[non_exhaustive]
    NotConverged {
        /// The method.
        method: &'static str,
        /// The number of iterations run.
        iterations: usize,
        /// The optimality gap: the solver's estimate of its remaining distance from the optimum.
        gap: f64,
        /// The largest `gap` that counts as converged.
        tolerance: f64,
        /// What to do.
        remedy: &'static str,
    },

    /// The squared distance between two rows overflows, or the rows all differ by so little that
    /// every distance underflows.
    #[error(
        "the squared distance between rows {row} and {other} is outside the range of f64: \
         rescale the columns, or search with `standardize(true)`"
    )]
    #[non_exhaustive]
    DistanceOutOfRange {
        /// The row whose neighbours were sought.
        row: usize,
        /// The neighbour.
        other: usize,
    },

    /// A value computed from valid input does not fit its number type.
    #[error("{quantity} is outside the range of its number type: {remedy}")]
    #[non_exhaustive]
    OutOfRange {
        /// The value.
        quantity: &'static str,
        /// What to do.
        remedy: &'static str,
    },

    /// A result or a working array is too large to allocate.
    #[error("{what} would hold {elements} elements, which is too many: ask for less at a time")]
    #[non_exhaustive]
    TooLarge {
        /// What was to be allocated.
        what: &'static str,
        /// Its size, saturating at `usize::MAX`.
        elements: usize,
    },

    /// A progress callback asked to stop.
    #[error("cancelled by the progress callback")]
    Cancelled,

    /// An error from code outside this crate, such as your own learner. See [`Error::custom`].
    #[error("{error}")]
    #[non_exhaustive]
    Custom {
        /// The original error, which can be downcast.
        error: Arc<dyn std::error::Error + Send + Sync>,
    },

    /// There are too few labelled rows to give a guarantee.
    #[error(
        "{promise} needs at least {needed} {rows}, not {found}: label more rows, or ask for a \
         weaker guarantee"
    )]
    #[non_exhaustive]
    TooFewRows {
        /// The guarantee that was asked for.
        promise: String,
        /// Which rows count, such as the positive ones.
        rows: &'static str,
        /// The number of such rows given.
        found: usize,
        /// The number of such rows needed.
        needed: usize,
    },

    /// One of the candidates in a comparison failed.
    #[error("candidate {name:?}: {error}")]
    #[non_exhaustive]
    Candidate {
        /// The candidate's name.
        name: String,
        /// Why it failed.
        error: Box<Error>,
    },

    /// A named column is missing, or does not hold what it should.
    #[error("column {name:?} {problem}")]
    #[non_exhaustive]
    Column {
        /// The column's name.
        name: String,
        /// What is wrong, and what to do.
        problem: String,
    },
}

impl Error {
    /// Replaces the rows of `x` that this error names, for an error about a copy of the input.
    pub(crate) fn with_rows(mut self, input_row: &dyn Fn(usize) -> Option<usize>) -> Self {
        let replace = |row: &mut usize| *row = input_row(*row).unwrap_or(*row);
        match &mut self {
            Self::InvalidValue {
                argument: "x", row, ..
            } => replace(row),
            Self::DistanceOutOfRange { row, other } => {
                replace(row);
                replace(other);
            }
            _ => {}
        }
        self
    }

    /// Wraps a message or an error of your own, for a sampler or learner of yours to return.
    ///
    /// ```
    /// let error = counterweight::Error::custom("the generator is offline");
    /// assert_eq!(error.to_string(), "the generator is offline");
    /// ```
    pub fn custom(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Custom {
            error: error.into().into(),
        }
    }

    pub(crate) fn parameter(
        argument: &'static str,
        value: impl Debug,
        expected: impl Into<String>,
    ) -> Self {
        Self::InvalidParameter {
            argument,
            class: None,
            value: name(&value),
            expected: expected.into(),
        }
    }

    pub(crate) fn column(name: &str, problem: impl Into<String>) -> Self {
        Self::Column {
            name: name.to_owned(),
            problem: problem.into(),
        }
    }

    pub(crate) fn class_parameter(
        argument: &'static str,
        class: &(impl Debug + ?Sized),
        value: impl Debug,
        expected: impl Into<String>,
    ) -> Self {
        Self::InvalidParameter {
            argument,
            class: Some(name(class)),
            value: name(&value),
            expected: expected.into(),
        }
    }

    pub(crate) fn unknown_class<L: Debug>(
        argument: &'static str,
        class: &(impl Debug + ?Sized),
        known: &[L],
    ) -> Self {
        Self::UnknownClass {
            argument,
            class: name(class),
            known: first_few(known.len(), &|at| name(&known[at])),
        }
    }

    pub(crate) fn missing_class(
        argument: &'static str,
        class: &(impl Debug + ?Sized),
        remedy: &'static str,
    ) -> Self {
        Self::MissingClass {
            argument,
            class: name(class),
            remedy,
        }
    }
}

/// How a class is written in errors and tables.
pub(crate) fn name<T: Debug + ?Sized>(class: &T) -> String {
    format!("{class:?}")
}

/// The start of a list of `len` classes.
fn first_few(len: usize, name: &dyn Fn(usize) -> String) -> String {
    const SHOWN: usize = 8;
    let mut shown = Vec::from_iter((0..len.min(SHOWN)).map(name));
    if len > SHOWN {
        shown.push("…".into());
    }
    format!("[{}]", shown.join(", "))
}

fn counted(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

fn place(row: usize, column: Option<usize>) -> String {
    match column {
        Some(column) => format!("row {row}, column {column}"),
        None => format!("row {row}"),
    }
}

fn for_class(class: &Option<String>) -> String {
    class
        .as_ref()
        .map(|class| format!(" for class {class}"))
        .unwrap_or_default()
}
