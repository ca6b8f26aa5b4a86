//! Distances and searches under a fitted metric. Samplers measure rows only through this.

use ndarray::Array2;

use super::choice;
use super::encoding::Encoding;
use super::lanes::InstructionSet;
use super::solve::{Problem, SearchPoints};
use super::sparse::SparsePoints;
use super::value_difference::ValueDifference;
use super::{Backend, Inliers, InputRows, Neighbors, Search, TieOrder, farthest, points};
use crate::base::progress::Callback;
use crate::{Error, Result};

/// Rows and the metric fitted to them. Every list of rows here is strictly ascending.
pub(crate) struct Distances<'a> {
    pub(super) rows: InputRows<'a>,
    form: Form,
    inliers: Vec<Inliers>,
    pub(super) backend: Backend,
    pub(super) simd: InstructionSet,
    /// A row that differs from row 0, if every distance from row 0 underflows. Single distances
    /// that underflow tie at 0, but if all do the search returns an error.
    vanishing: Option<usize>,
    /// Whether the rows are dense and have length 1.
    are_unit: bool,
}

enum Form {
    Dense(Encoding),
    Sparse(SparsePoints),
    Levels(ValueDifference),
}

impl<'a> Distances<'a> {
    /// Fits the metric of `search` to all `rows`, which have passed [`Search::check`].
    pub(crate) fn new(search: &Search, rows: InputRows<'a>) -> Result<Self> {
        let form = match rows.sparse_layout() {
            None => Form::Dense(Encoding::fit(search, rows)?),
            Some((starts, columns)) => Form::Sparse(SparsePoints::fit(
                search,
                rows.ncols(),
                (starts, columns, &rows.stored()?),
            )?),
        };
        let are_unit = matches!(&form, Form::Dense(encoding) if encoding.has_unit_rows(rows));
        let distances = Self::with_form(rows, form, search.backend);
        Ok(Self {
            are_unit,
            ..distances
        }
        .checked())
    }

    /// The value difference metric of SMOTE-N, for [`nearest`](Self::nearest) within a class.
    /// `classes` has each row's class, numbered from 0.
    pub(crate) fn value_difference(rows: InputRows<'a>, classes: &[u32]) -> Result<Self> {
        let form = Form::Levels(ValueDifference::new(rows, classes)?);
        Ok(Self::with_form(rows, form, Backend::Auto))
    }

    fn with_form(rows: InputRows<'a>, form: Form, backend: Backend) -> Self {
        let inliers = match &form {
            Form::Dense(encoding) => encoding.inliers(),
            Form::Sparse(points) => points.inliers.clone(),
            Form::Levels(_) => Vec::new(),
        };
        Self {
            rows,
            form,
            inliers,
            backend,
            simd: InstructionSet::best(),
            vanishing: None,
            are_unit: false,
        }
    }

    /// The columns that have outliers, ascending, if Euclidean distance is standardised.
    pub(crate) fn inliers(&self) -> &[Inliers] {
        &self.inliers
    }

    /// The same search on other rows, under another encoding.
    fn with_rows<'b>(&self, rows: InputRows<'b>, encoding: Encoding) -> Distances<'b> {
        Distances::with_form(rows, Form::Dense(encoding), self.backend)
    }

    fn checked(mut self) -> Self {
        let others = 1..self.rows.nrows();
        if others.clone().all(|row| {
            self.exact_squared(0, row)
                .is_ok_and(|squared| squared < f64::MIN_POSITIVE)
        }) {
            self.vanishing = others.into_iter().find(|&row| self.differs_from_first(row));
        }
        self
    }

    /// Whether a row differs from row 0 in a way that rescaling would reveal. Cosine distance has
    /// rescaled the rows already.
    fn differs_from_first(&self, row: usize) -> bool {
        match &self.form {
            Form::Dense(encoding) => {
                let (pair, width) = (encoding.pair(self.rows, 0, row), encoding.scales().len());
                let differs =
                    |at: usize| encoding.scales()[at] > 0.0 && pair[at] != pair[width + at];
                !encoding.is_cosine() && (0..width).any(differs)
            }
            Form::Sparse(points) => !points.is_cosine && points.counted(0).ne(points.counted(row)),
            Form::Levels(_) => false,
        }
    }

    pub(super) fn encoding(&self) -> Result<&Encoding> {
        match &self.form {
            Form::Dense(encoding) => Ok(encoding),
            _ => Err(Error::parameter(
                "x",
                format_args!("not a dense array"),
                "one, for this sampler",
            )),
        }
    }

    fn check_range(&self) -> Result<()> {
        self.vanishing.map_or(Ok(()), |other| {
            Err(Error::DistanceOutOfRange { row: 0, other })
        })
    }

    fn exact_squared(&self, row: usize, other: usize) -> Result<f64> {
        if let Form::Sparse(points) = &self.form {
            return Ok(points.between(row, other));
        }
        let encoding = self.encoding()?;
        let scales = encoding.scales();
        let sum = if encoding.is_plain() {
            self.rows.exact_squared(row, other, scales)
        } else {
            let pair = encoding.pair(self.rows, row, other);
            let (a, b) = pair.split_at(scales.len());
            points::squared_mixed(a, b, scales, encoding.numeric())
        };
        Ok(if self.are_unit {
            points::snap_right_angle(sum)
        } else {
            sum
        })
    }

    /// The exact squared distance between two rows.
    pub(crate) fn squared(&self, row: usize, other: usize) -> Result<f64> {
        self.check_range()?;
        let squared = Some(self.exact_squared(row, other)?).filter(|squared| squared.is_finite());
        squared.ok_or(Error::DistanceOutOfRange { row, other })
    }

    /// For each of `queries`, its `k` nearest `candidates` other than itself.
    ///
    /// Passing the same list twice lets each pair be computed once. `queries` may be empty.
    pub(crate) fn nearest(
        &self,
        queries: &[usize],
        candidates: &[usize],
        k: usize,
        ties: TieOrder,
        report: Callback<'_>,
    ) -> Result<Neighbors> {
        let problem = Problem::new(queries, candidates, k, ties)?;
        if let Form::Levels(levels) = &self.form {
            return levels.nearest(queries, candidates, k, report);
        }
        self.with_data(&problem, |data| problem.solve(data, report))
    }

    /// Runs `task` on the points of the rows of `problem`.
    pub(super) fn with_data<T>(
        &self,
        problem: &Problem,
        task: impl FnOnce(SearchPoints<'_>) -> Result<T>,
    ) -> Result<T> {
        self.check_range()?;
        if let Form::Sparse(points) = &self.form {
            return task(SearchPoints::Sparse(points));
        }
        let encoding = self.encoding()?;
        let x = encoding.encode(self.rows, &problem.names)?;
        let points = points::Points {
            are_unit: self.are_unit,
            ..encoding.points(&x, &problem.ranks, self.simd)
        };
        task(SearchPoints::Dense(points, self.backend))
    }

    /// Whether `rows`, which are more than `k`, lie so near a few dimensions that a search among
    /// them is cheap. It is an estimate from a sixteenth of them.
    pub(crate) fn span_few_dimensions(&self, rows: &[usize], k: usize) -> Result<bool> {
        let problem = Problem::new(rows, rows, k, TieOrder::Shuffled)?;
        self.with_data(&problem, |data| match data {
            SearchPoints::Dense(points, _) => choice::favors_tree(points, k),
            SearchPoints::Sparse(_) => Ok(false),
        })
    }

    /// Whether rows at a right angle tie exactly, and no two rows are farther apart.
    pub(super) fn end_at_right_angle(&self) -> Result<bool> {
        let are_unit = match &self.form {
            Form::Sparse(points) => points.are_unit,
            _ => self.are_unit,
        };
        if !are_unit {
            return Ok(false);
        }
        let values = self.rows.stored()?;
        let most = match self.rows.sparse_layout() {
            Some((starts, _)) => starts
                .windows(2)
                .map(|ends| ends[1] - ends[0])
                .fold(0, usize::max),
            None => self.rows.ncols(),
        };
        Ok(points::always_snaps(most) && values.iter().all(|&value| value >= 0.0))
    }

    /// As [`nearest`](Self::nearest) among the `members` of one class, by the metric of SMOTE-NC.
    pub(crate) fn nearest_in_class(
        &self,
        queries: &[usize],
        members: &[usize],
        k: usize,
        report: Callback<'_>,
    ) -> Result<Neighbors> {
        let encoding = self.encoding()?.within_class(self.rows, members);
        let distances = self.with_rows(self.rows, encoding).checked();
        distances.nearest(queries, members, k, TieOrder::ByRow, report)
    }

    /// For each of `queries`, the squared distances to its `k` farthest `candidates`, ascending.
    pub(crate) fn farthest(
        &self,
        queries: &[usize],
        candidates: &[usize],
        k: usize,
        report: Callback<'_>,
    ) -> Result<Array2<f64>> {
        let (problem, encoding) = (
            Problem::new(queries, candidates, k, TieOrder::ByRow)?,
            self.encoding()?,
        );
        self.check_range()?;
        let x = encoding.encode(self.rows, &problem.names)?;
        farthest::squared_distances(
            encoding.points(&x, &problem.ranks, self.simd),
            &problem,
            k,
            report,
        )
    }
}
