//! Smoothed random oversampling.

use crate::base::input::non_negative;
use crate::base::parallel;
use crate::neighbors::Search;
use crate::resampling::growth::{Growth, Noise, Options, sorted};
use crate::resampling::input::{Input, Sampler};
use crate::resampling::plan::Plan;
use crate::resampling::resampler::resampler;
use crate::resampling::{Synthesize, Target};
use crate::{Float, Label, Result};

/// Repeats rows with normal noise added: the smoothed bootstrap of ROSE (Menardi and Torelli, 2014).
///
/// For a class of n rows with d numeric columns, the noise in a column has the standard deviation
/// `shrinkage × (4 / ((d + 2) n))^(1 / (d + 4)) × σ`, where σ is the column's standard deviation
/// within the class (dividing by n), without its
/// [outliers](crate::neighbors::Search::standardize). A column that is constant within the class
/// gets none, so a class of one row is only repeated.
///
/// No neighbours are searched for, so it is fast, needs no scaling and accepts a class of any size.
/// Noise that would leave the column's range is reflected at its end, so an amount never turns
/// negative. An outlier does not widen that range, and is copied as it is.
///
/// The input rows are kept, and are bases equally often, as in
/// [`RandomOver`](crate::resampling::RandomOver). The authors' R package differs: its σ divides by
/// n − 1, and it replaces both classes with noisy rows. In imbalanced-learn this is
/// `RandomOverSampler` with `shrinkage`, which takes n from all classes together and so adds less
/// noise.
///
/// ```
/// use counterweight::ndarray::array;
/// use counterweight::resampling::{Resample, Rose};
///
/// let x = array![[0.0, 1.0], [1.0, 1.0], [2.0, 0.0], [3.0, 0.0], [8.0, 2.0], [9.0, 3.0]];
/// let rose = Rose::new().shrinkage(0.5).categorical_columns(&[1]);
/// let out = rose.resample(&x, &[0, 0, 0, 0, 1, 1], 42)?;
/// assert_ne!(out.x()[[6, 0]], 8.0);
/// assert_eq!(out.x()[[6, 1]], 2.0);
/// # Ok::<(), counterweight::Error>(())
/// ```
///
/// # Errors
///
/// Resampling refuses a feature that is not finite, a fraction in an integer or categorical
/// column, and noise that overflows `f64`. In a table or a pipeline NaN is a missing value, which
/// a new row copies from its base.
#[derive(Debug, Clone, PartialEq)]
pub struct Rose<L: Label> {
    target: Target<L>,
    shrinkage: f64,
    options: Options,
}

impl<L: Label> Rose<L> {
    /// Brings every class up to the size of the largest, with a shrinkage of 1.
    pub fn new() -> Self {
        Self {
            target: Target::Balance,
            shrinkage: 1.0,
            options: Options::new(),
        }
    }

    /// Sets the class sizes to reach.
    #[must_use]
    pub fn target(mut self, target: Target<L>) -> Self {
        self.target = target;
        self
    }

    /// Multiplies the noise by a finite number, 0 or more. 1 suits a class that is normally
    /// distributed; one with several clusters needs less.
    #[must_use]
    pub fn shrinkage(mut self, shrinkage: f64) -> Self {
        self.shrinkage = shrinkage;
        self
    }

    /// Declares the columns that hold whole numbers, which are rounded to the nearest in new rows.
    #[must_use]
    pub fn integer_columns(mut self, columns: &[usize]) -> Self {
        self.options.integer = sorted(columns);
        self
    }

    /// Declares the columns that hold category codes, which a new row copies from its base.
    #[must_use]
    pub fn categorical_columns(mut self, columns: &[usize]) -> Self {
        self.options.categorical = sorted(columns);
        self
    }
}

impl<L: Label> Default for Rose<L> {
    fn default() -> Self {
        Self::new()
    }
}

impl<L: Label> Sampler<L> for Rose<L> {
    fn plan(&self, classes: &[L], input: &Input<'_>) -> Result<Plan> {
        let sizes = self.target.over(classes, input.counts())?;
        plan(&self.options, self.shrinkage, input, &sizes)
    }

    fn grown_rows(&self, classes: &[L], counts: &[usize]) -> Result<usize> {
        Ok(self.target.over(classes, counts)?.iter().sum())
    }

    fn needs_dense_rows(&self) -> Option<&'static str> {
        Some("`Rose`")
    }

    fn stated_search(&self) -> Search {
        self.options.stated_search()
    }
}

resampler!(Rose);

impl<F: Float, L: Label> Synthesize<F, L> for Rose<L> {}

fn plan(options: &Options, shrinkage: f64, input: &Input<'_>, sizes: &[usize]) -> Result<Plan> {
    input.check_without_options()?;
    let needs = options.needs(input, sizes)?;
    non_negative("shrinkage", shrinkage)?;
    let categorical = input.search.categorical();
    let d = (input.x.ncols() - categorical.len()) as f64;
    let is_numeric = |column: &usize| categorical.binary_search(column).is_err();
    let size = parallel::rows_per_chunk(input.x.nrows());
    let wholes = parallel::map_ranges(input.x.ncols(), size, |columns| {
        let spread = |column| is_numeric(&column).then(|| input.x.spread(column));
        columns.map(spread).collect::<Vec<_>>()
    });
    let grow = |(class, count): (usize, usize)| {
        let members = &input.labels.rows[class];
        let bandwidth = libm::pow(4.0 / ((d + 2.0) * members.len() as f64), 1.0 / (d + 4.0));
        let noise = wholes.iter().flatten().enumerate().map(|(column, whole)| {
            whole.map_or(Noise::default(), |whole| {
                // A rare class may lie wholly among the outliers of the column.
                let own = input.x.spread_among(members, column);
                Noise {
                    deviation: own.deviation * bandwidth * shrinkage,
                    low: whole.low.min(own.low),
                    high: whole.high.max(own.high),
                }
            })
        });
        Growth::even(class, members, count, input.seed()).jittered(noise.collect())
    };
    Ok(options.plan(input, needs.into_iter().map(grow).collect(), sizes, &[]))
}
