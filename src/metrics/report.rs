//! Confusion matrices and their metrics as text.

use std::fmt::{self, Formatter};

use super::{BinaryCounts, ConfusionMatrix, Undefined};
use crate::Label;
use crate::base::error::name;
use crate::base::table::{self, count};

/// The most classes that are printed as a grid.
const MAX_GRID_CLASSES: usize = 32;

type Metric = fn(&BinaryCounts) -> Option<f64>;

const COLUMNS: [(&str, Metric); 5] = [
    ("precision", BinaryCounts::precision),
    ("recall", BinaryCounts::recall),
    ("specificity", BinaryCounts::specificity),
    ("F1", BinaryCounts::f1),
    ("G-mean", BinaryCounts::g_mean),
];

/// The main metrics of a [`ConfusionMatrix`], which print as an aligned table.
///
/// An undefined value prints as `-`, and a precision such as `{:.2}` sets the decimals. The layout
/// is for people and may change: programs should call the matrix's methods.
///
/// ```
/// use counterweight::metrics::ConfusionMatrix;
///
/// let actual = ["ok", "ok", "ok", "ok", "fraud", "fraud"];
/// let predicted = ["ok", "ok", "ok", "ok", "ok", "fraud"];
/// let matrix = ConfusionMatrix::new(&actual, &predicted)?;
/// assert_eq!(
///     format!("{:.2}", matrix.report()),
///     r#"class             precision  recall  specificity    F1  G-mean  support
/// "fraud"                1.00    0.50         1.00  0.67    0.71        2
/// "ok"                   0.80    1.00         0.50  0.89    0.71        4
///
/// macro average          0.90    0.75         0.75  0.78    0.71        6
/// weighted average       0.87    0.83         0.67  0.81    0.71        6
///
/// accuracy           0.83
/// balanced accuracy  0.75
/// MCC                0.63
/// kappa              0.57"#
/// );
/// # Ok::<(), counterweight::Error>(())
/// ```
#[doc(alias = "classification_report")]
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct Report<'a, L: Label> {
    matrix: &'a ConfusionMatrix<L>,
    undefined: Undefined,
}

impl<L: Label> ConfusionMatrix<L> {
    /// The main metrics of each class and of the whole, to print.
    ///
    /// If a class is never predicted, its precision prints as `-`, and so does the average.
    /// [`Report::undefined`] chooses another convention, such as scikit-learn's 0.
    pub fn report(&self) -> Report<'_, L> {
        Report {
            matrix: self,
            undefined: Undefined::Error,
        }
    }
}

impl<L: Label> Report<'_, L> {
    /// What the averages do with an undefined value. Under the default, [`Undefined::Error`], such
    /// an average prints as undefined too.
    pub fn undefined(self, undefined: Undefined) -> Self {
        Self { undefined, ..self }
    }
}

impl<L: Label> fmt::Display for Report<'_, L> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { matrix, undefined } = *self;
        let shown = |value: Option<f64>| value.map_or("-".into(), |v| table::number(f, v));
        let row = |title: &str, value: &dyn Fn(Metric) -> Option<f64>, support: f64| {
            let values = COLUMNS.map(|(_, metric)| shown(value(metric)));
            [&[title.into()], &values[..], &[count(f, support)]].concat()
        };
        let headings = COLUMNS.map(|(heading, _)| heading.to_owned());
        let mut rows = vec![[&["class".into()], &headings[..], &["support".into()]].concat()];
        for (class, counts) in matrix.per_class() {
            let value = |metric: Metric| metric(&counts);
            rows.push(row(&name(class), &value, counts.positives()));
        }
        let plain = |metric: Metric| matrix.macro_average(metric, undefined).ok();
        let weighted = |metric: Metric| matrix.weighted_average(metric, undefined).ok();
        rows.push(Vec::new());
        rows.push(row("macro average", &plain, matrix.total()));
        rows.push(row("weighted average", &weighted, matrix.total()));
        let whole = [
            ("accuracy", Some(matrix.accuracy())),
            ("balanced accuracy", matrix.balanced_accuracy()),
            ("MCC", matrix.mcc()),
            ("kappa", matrix.kappa()),
        ]
        .map(|(title, value)| vec![title.into(), shown(value)]);
        table::write(f, &rows)?;
        f.write_str("\n\n")?;
        table::write(f, &whole)
    }
}

/// Prints a grid with actual classes as rows or, past 32 classes, a list of the occupied cells.
impl<L: Label> fmt::Display for ConfusionMatrix<L> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let classes = self.classes();
        let mut rows = Vec::new();
        if classes.len() > MAX_GRID_CLASSES {
            rows.push(["actual", "predicted", "count"].map(String::from).to_vec());
            for (actual, predicted, value) in self.cells() {
                rows.push(vec![name(actual), name(predicted), count(f, value)]);
            }
        } else {
            let corner = "actual \\ predicted".to_owned();
            rows.push(Vec::from_iter(
                [corner].into_iter().chain(classes.iter().map(name)),
            ));
            for (row, class) in classes.iter().enumerate() {
                let counts = (0..classes.len()).map(|column| count(f, self.count_at(row, column)));
                rows.push([name(class)].into_iter().chain(counts).collect());
            }
        }
        table::write(f, &rows)
    }
}
