//! The one way that samplers reach distance.

use ndarray::Array2;

use super::choice::{self, Method};
use super::encoding::Encoding;
use super::lanes::InstructionSet;
use super::solve::{Data, Problem};
use super::sparse::SparsePoints;
use super::value_difference::ValueDifference;
use super::{Backend, Inliers, Neighbors, Rows, Search, Ties, farthest, points};
use crate::base::progress::Callback;
use crate::{Error, Result};

/// Rows and the metric fitted to them. Every list of rows here is strictly ascending.
pub(crate) struct Distances<'a> {
    pub(super) rows: Rows<'a>,
    form: Form,
    inliers: Vec<Inliers>,
    pub(super) backend: Backend,
    pub(super) simd: InstructionSet,
    /// If every distance from row 0 underflows, a row that differs from it all the same. Single
    /// distances that underflow tie at 0, but here nothing would be left of the data.
    vanishing: Option<usize>,
}

enum Form {
    Dense(Encoding),
    Sparse(SparsePoints),
    Levels(ValueDifference),
}

impl<'a> Distances<'a> {
    /// Fits the metric of `search` to all `rows`, which have passed [`Search::check`].
    pub(crate) fn new(search: &Search, rows: Rows<'a>) -> Result<Self> {
        let form = match rows.sparse_layout() {
            None => Form::Dense(Encoding::fit(search, rows)?),
            Some((starts, columns)) => Form::Sparse(SparsePoints::fit(
                search,
                rows.ncols(),
                (starts, columns, &rows.stored()?),
            )?),
        };
        Ok(Self::with_form(rows, form, search.backend).checked())
    }

    /// The value difference metric of SMOTE-N, for [`nearest`](Self::nearest) within a class.
    /// `classes` has each row's class, numbered from 0.
    pub(crate) fn value_difference(rows: Rows<'a>, classes: &[u32]) -> Result<Self> {
        let form = Form::Levels(ValueDifference::new(rows, classes)?);
        Ok(Self::with_form(rows, form, Backend::Auto))
    }

    fn with_form(rows: Rows<'a>, form: Form, backend: Backend) -> Self {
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
        }
    }

    /// The columns that have outliers, ascending, if Euclidean distance is standardised.
    pub(crate) fn inliers(&self) -> &[Inliers] {
        &self.inliers
    }

    /// The same search on other rows, under another encoding.
    fn with_rows<'b>(&self, rows: Rows<'b>, encoding: Encoding) -> Distances<'b> {
        Distances::with_form(rows, Form::Dense(encoding), self.backend)
    }

    fn checked(mut self) -> Self {
        let others = 1..self.rows.nrows();
        if others.clone().all(|row| {
            self.deciding(0, row)
                .is_ok_and(|squared| squared < f64::MIN_POSITIVE)
        }) {
            self.vanishing = others.into_iter().find(|&row| self.differs_from_first(row));
        }
        self
    }

    /// Whether a row has numbers of its own that rescaling would bring out. Rows at length 1 are on
    /// the right scale already.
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

    fn deciding(&self, row: usize, other: usize) -> Result<f64> {
        if let Form::Sparse(points) = &self.form {
            return Ok(points.between(row, other));
        }
        let encoding = self.encoding()?;
        let scales = encoding.scales();
        if encoding.is_plain() {
            return Ok(self.rows.deciding(row, other, scales));
        }
        let pair = encoding.pair(self.rows, row, other);
        let (a, b) = pair.split_at(scales.len());
        Ok(points::deciding_mixed(a, b, scales, encoding.numeric()))
    }

    /// The deciding squared distance between two rows.
    pub(crate) fn squared(&self, row: usize, other: usize) -> Result<f64> {
        self.check_range()?;
        let squared = Some(self.deciding(row, other)?).filter(|squared| squared.is_finite());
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
        ties: Ties,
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
        task: impl FnOnce(Data<'_>) -> Result<T>,
    ) -> Result<T> {
        self.check_range()?;
        if let Form::Sparse(points) = &self.form {
            return task(Data::Sparse(points));
        }
        let encoding = self.encoding()?;
        let x = encoding.encode(self.rows, &problem.names)?;
        let points = encoding.points(&x, &problem.ranks, self.simd);
        task(Data::Dense(points, self.backend))
    }

    /// Whether a search of `rows` against themselves would use the tree. They are more than `k`.
    pub(crate) fn suits_tree(&self, rows: &[usize], k: usize) -> Result<bool> {
        let Form::Dense(encoding) = &self.form else {
            return Ok(false);
        };
        let problem = Problem::new(rows, rows, k, Ties::Shuffled)?;
        let x = encoding.encode(self.rows, rows)?;
        let points = encoding.points(&x, &problem.ranks, self.simd);
        let method = choice::choose(points, &problem.members()?, k, self.backend)?;
        Ok(matches!(method, Method::Tree(_)))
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
        distances.nearest(queries, members, k, Ties::ByRow, report)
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
            Problem::new(queries, candidates, k, Ties::ByRow)?,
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
