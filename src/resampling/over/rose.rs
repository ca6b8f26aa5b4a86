//! Smoothed random oversampling.

use crate::base::input::non_negative;
use crate::base::parallel;
use crate::resampling::Target;
use crate::resampling::builder::setter;
use crate::resampling::growth::{Growth, GrowthOptions, Noise, oversampler, sorted};
use crate::resampling::input::SamplerInput;
use crate::resampling::plan::Plan;
use crate::{Label, Result};

/// Repeats rows with normal noise added: the smoothed bootstrap of ROSE (Menardi and Torelli,
/// 2014).
///
/// For a class of n rows with d numeric columns, the noise in a column has the standard deviation
/// `shrinkage × (4 / ((d + 2) n))^(1 / (d + 4)) × σ`, where σ is the column's standard deviation
/// within the class (dividing by n), without its [outliers](crate::neighbors::Search::standardize).
/// A column that is constant within the class gets no noise, so a class of one row is only
/// repeated.
///
/// ROSE needs no neighbour search, so it is fast, needs no scaling and accepts a class of any size.
/// Noise that would leave the column's range is reflected at its end, so an amount never turns
/// negative. An outlier does not widen that range, and is copied as it is.
///
/// The input rows are kept, and each is used as a base equally often, as in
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
/// Resampling returns an error for a feature that is not finite, a fraction in an integer or
/// categorical column, and noise that overflows `f64`. In a table or a pipeline NaN is a missing
/// value, which a new row copies from its base.
#[derive(Debug, Clone, PartialEq)]
pub struct Rose<L: Label> {
    target: Target<L>,
    shrinkage: f64,
    options: GrowthOptions,
}

impl<L: Label> Rose<L> {
    /// Brings every class up to the size of the largest, with a shrinkage of 1.
    pub fn new() -> Self {
        Self {
            target: Target::Balance,
            shrinkage: 1.0,
            options: GrowthOptions::new(),
        }
    }

    /// Multiplies the noise by a finite number, 0 or more. 1 suits a class that is normally
    /// distributed; one with several clusters needs less.
    #[must_use]
    pub fn shrinkage(mut self, shrinkage: f64) -> Self {
        self.shrinkage = shrinkage;
        self
    }

    /// Declares the columns that hold category codes, which a new row copies from its base.
    #[must_use]
    pub fn categorical_columns(mut self, columns: &[usize]) -> Self {
        self.options.categorical = sorted(columns);
        self
    }

    setter!(target);
    setter!(integer_columns in options);

    fn grow(&self, input: &SamplerInput<'_>, sizes: &[usize]) -> Result<Plan> {
        plan(&self.options, self.shrinkage, input, sizes)
    }
}

oversampler!(Rose::new(), takes_sparse_rows: false);

fn plan(
    options: &GrowthOptions,
    shrinkage: f64,
    input: &SamplerInput<'_>,
    sizes: &[usize],
) -> Result<Plan> {
    input.check_without_options()?;
    let needs = options.needs(input, sizes)?;
    non_negative("shrinkage", shrinkage)?;
    let categorical = input.search.categorical();
    let d = (input.x.ncols() - categorical.len()) as f64;
    let is_numeric = |column: &usize| categorical.binary_search(column).is_err();
    let size = parallel::rows_per_chunk(input.x.nrows());
    let overall = parallel::map_ranges(input.x.ncols(), size, |columns| {
        let stats = |column| is_numeric(&column).then(|| input.x.stats(column));
        columns.map(stats).collect::<Vec<_>>()
    });
    let grow = |(class, count): (usize, usize)| {
        let members = &input.labels.rows[class];
        let bandwidth = libm::pow(4.0 / ((d + 2.0) * members.len() as f64), 1.0 / (d + 4.0));
        let noise = overall
            .iter()
            .flatten()
            .enumerate()
            .map(|(column, all_rows)| {
                all_rows.map_or(Noise::default(), |all_rows| {
                    // A minority class may lie wholly among the outliers of the column.
                    let own = input.x.stats_among(members, column);
                    Noise {
                        deviation: own.deviation * bandwidth * shrinkage,
                        low: all_rows.low.min(own.low),
                        high: all_rows.high.max(own.high),
                    }
                })
            });
        Growth::even(class, members, count, input.seed()).jittered(noise.collect())
    };
    Ok(options.plan(input, needs.into_iter().map(grow).collect(), sizes, &[]))
}
