//! SMOTE-NC.

use ndarray::{ArrayView1, ArrayView2};

use super::scan;
use super::spread::deviation;
use crate::base::input::Matrix;
use crate::base::memory;
use crate::neighbors::{Search, Space};
use crate::resampling::growth::{self, Columns, Grow, Growth, Need, Options};
use crate::resampling::input::Input;
use crate::resampling::{Context, Resampled, Resampler, Synthesize, Target};
use crate::{Error, Float, Label, Result};

/// SMOTE for rows with both numeric and categorical columns (Chawla et al., 2002).
///
/// A categorical column holds whole-number codes, whose order means nothing. They are never
/// expanded to one-hot columns, so the number of levels costs neither time nor memory.
///
/// The squared distance is the Euclidean one over the numeric columns, plus m² for each category
/// that differs, where m is the median of the numeric columns' standard deviations within the
/// class. If that median is 0, categories would not count at all, so m is then the median of those
/// above 0, or 1 if there are none.
///
/// A new row's numeric columns are interpolated as in [`Smote`](super::Smote). Each of its
/// categories is the commonest among the base's k neighbours, with ties drawn at random, and so is
/// always one that the class already has.
///
/// ```
/// use counterweight::ndarray::array;
/// use counterweight::resampling::{Resample, SmoteNc};
///
/// // An amount and a country code.
/// let x = array![
///     [1.0, 7.0], [2.0, 7.0], [3.0, 44.0], [4.0, 1.0], [5.0, 1.0],
///     [8.0, 44.0], [8.5, 1.0], [9.0, 44.0],
/// ];
/// let out = SmoteNc::new(&[1]).neighbors(2).resample(&x, &[0, 0, 0, 0, 0, 1, 1, 1], 42)?;
/// for row in out.x().rows().into_iter().skip(8) {
///     assert!((8.0..=9.0).contains(&row[0]) && [1.0, 44.0].contains(&row[1]));
/// }
/// # Ok::<(), counterweight::Error>(())
/// ```
///
/// # Errors
///
/// Resampling refuses what [`Smote`](super::Smote) does, a code that is not a whole number, and
/// rows with no numeric column, which need [`SmoteN`](super::SmoteN).
#[derive(Debug, Clone, PartialEq)]
pub struct SmoteNc<L: Label> {
    options: Options<L>,
}

impl<L: Label> SmoteNc<L> {
    /// Brings every class up to the size of the largest, with k = 5. With no categorical column it
    /// gives the same rows as [`Smote`](super::Smote).
    pub fn new(categorical_columns: &[usize]) -> Self {
        let mut options = Options::new();
        options.columns.set_categorical(categorical_columns);
        Self { options }
    }

    /// Sets the class sizes to reach.
    #[must_use]
    pub fn target(mut self, target: Target<L>) -> Self {
        self.options.target = target;
        self
    }

    /// Sets k, the number of nearest rows of its own class that a base row may step toward, and
    /// that vote on its categories.
    #[must_use]
    pub fn neighbors(mut self, k: usize) -> Self {
        self.options.neighbors = k;
        self
    }

    /// Whether a class too small for k uses all its other rows instead of being refused, as in
    /// [`Smote::shrink_neighbors`](super::Smote::shrink_neighbors).
    #[must_use]
    pub fn shrink_neighbors(mut self, shrink: bool) -> Self {
        self.options.shrink_neighbors = shrink;
        self
    }

    /// Sets how the numeric columns are measured. If they are standardised, so is m. The backend
    /// has no effect: with categories, every base is compared with every row of its class.
    #[must_use]
    pub fn search(mut self, search: Search) -> Self {
        self.options.search = search;
        self
    }

    /// Declares the columns that hold whole numbers, which are rounded to the nearest in new rows.
    #[must_use]
    pub fn integer_columns(mut self, columns: &[usize]) -> Self {
        self.options.columns.set_integer(columns);
        self
    }
}

impl<L: Label> Grow<L> for SmoteNc<L> {
    fn goal(&self) -> (&Target<L>, &Columns) {
        (&self.options.target, &self.options.columns)
    }

    fn grow<F: Float>(
        &self,
        input: &Input<'_, F, L>,
        needs: &[Need],
        context: &Context<'_>,
    ) -> Result<Vec<Growth>> {
        let (x, categorical) = (&input.x, &self.options.columns.categorical);
        if categorical.len() == x.ncols() {
            let expected = "at least one column left numeric (use `SmoteN` if none is)";
            return Err(Error::parameter(
                "categorical_columns",
                categorical,
                expected,
            ));
        }
        self.options.check(&input.labels, needs)?;
        let space = Space::new(&self.options.search, x)?;
        let grow = |&Need { class, count }: &Need| {
            let members = &input.labels.rows[class];
            let k = self.options.neighbors_among(members.len());
            let growth = Growth::even(class, members, count, context.seed());
            if k == 0 || categorical.is_empty() {
                return growth.toward_nearest(&space, members, k, context);
            }
            let metric = Metric::new(x, members, &self.options.columns, space.scales())?;
            let from = |query| metric.distances_from(query);
            let found = scan::nearest(growth.bases(), members, k, from, context)?;
            for (&row, near) in growth.bases().iter().zip(found.chunks(k)) {
                let is_lost = |f: &&scan::Found| !f.1.is_normal() && x.row(row) != x.row(f.0);
                if let Some(&(other, _)) = near.iter().find(is_lost) {
                    return Err(Error::DistanceOutOfRange { row, other });
                }
            }
            let partners: Vec<usize> = found.into_iter().map(|(row, _)| row).collect();
            Ok(growth
                .voted(x, categorical, &partners, k)?
                .toward(partners, k))
        };
        needs.iter().map(grow).collect()
    }
}

/// The rows of one class, column by column, so that the loops over them vectorise.
struct Metric {
    /// The columns that vary within the class, each with its scale.
    numeric: Vec<(Vec<f64>, f64)>,
    categorical: Vec<Vec<f64>>,
    /// What a differing category adds to the squared distance.
    penalty: f64,
}

impl Metric {
    fn new<F: Float>(
        x: &Matrix<'_, F>,
        members: &[usize],
        columns: &Columns,
        scales: &[f64],
    ) -> Result<Self> {
        let (mut numeric, mut categorical, mut spreads) = (Vec::new(), Vec::new(), Vec::new());
        for (column, &scale) in scales.iter().enumerate() {
            let values = members.iter().map(|&row| x.row(row)[column].to_f64());
            let values = memory::collect("the rows of a class", values)?;
            if columns.is_categorical(column) {
                categorical.push(values);
            } else if scale > 0.0 {
                let spread = deviation(x, members, column);
                spreads.push(if spread > 0.0 { spread * scale } else { 0.0 });
                if values.iter().any(|&value| value != values[0]) {
                    numeric.push((values, scale));
                }
            }
        }
        spreads.sort_unstable_by(f64::total_cmp);
        let varying = &spreads[spreads.partition_point(|&spread| spread == 0.0)..];
        let m = median(&spreads).or_else(|| median(varying)).unwrap_or(1.0);
        Ok(Self {
            numeric,
            categorical,
            penalty: m * m,
        })
    }

    fn distances_from(&self, query: usize) -> impl Fn(usize, &mut [f64]) {
        move |start, sums| {
            for &(ref values, scale) in &self.numeric {
                let own = values[query];
                for (sum, value) in sums.iter_mut().zip(&values[start..]) {
                    let difference = (own - value) * scale;
                    *sum += difference * difference;
                }
            }
            for codes in &self.categorical {
                let (own, penalty) = (codes[query], self.penalty);
                for (sum, &code) in sums.iter_mut().zip(&codes[start..]) {
                    *sum += if code == own { 0.0 } else { penalty };
                }
            }
        }
    }
}

/// The median of sorted values, if it is above 0.
fn median(sorted: &[f64]) -> Option<f64> {
    let upper = sorted.get(sorted.len() / 2)?;
    Some(upper.midpoint(sorted[(sorted.len() - 1) / 2])).filter(|&median| median > 0.0)
}

impl<F: Float, L: Label> Resampler<F, L> for SmoteNc<L> {
    fn resample_views(
        &self,
        x: ArrayView2<'_, F>,
        y: ArrayView1<'_, L>,
        context: &Context<'_>,
    ) -> Result<Resampled<F, L>> {
        growth::resample(self, x, y, context)
    }
}

impl<F: Float, L: Label> Synthesize<F, L> for SmoteNc<L> {}
