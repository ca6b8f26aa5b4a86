//! Turns a caller's dense rows into points that one formula can measure.
//!
//! A point holds the numbers, with the column's mean for a missing one; then a 0 or 1 for each
//! column that has missing values; then the category codes. For cosine distance it holds the row at length 1, and then a
//! 1 if the row is all zeros.

use super::column_stats::{ColumnStats, Inliers};
use super::lanes::InstructionSet;
use super::points::{self, Points};
use super::{InputRows, Metric, Search};
use crate::Result;
use crate::base::input::Matrix;
use crate::base::{float, memory, order, parallel};

/// The code of a missing category, which `f32` can hold too.
pub(super) const MISSING_CODE: f64 = f32::MIN as f64;

#[derive(Debug, Clone)]
pub(super) struct Encoding {
    /// The caller's columns that hold numbers, and those that hold codes.
    numbers: Vec<NumericColumn>,
    categorical: Vec<CategoricalColumn>,
    metric: Metric,
    /// The factor of each of a point's columns.
    scales: Vec<f64>,
    is_plain: bool,
}

#[derive(Debug, Clone, Copy)]
struct NumericColumn {
    column: usize,
    scale: f64,
    /// If the column has missing values, its mean and its scaled standard deviation.
    missing: Option<(f64, f64)>,
    /// Known only if the column is standardised.
    inliers: Option<Inliers>,
    bounds: Option<(f64, f64)>,
}

#[derive(Debug, Clone)]
struct CategoricalColumn {
    column: usize,
    /// The sorted codes, if points hold a code's position instead of the code. The fast paths need whole numbers.
    levels: Option<Vec<f64>>,
}

impl CategoricalColumn {
    fn fit(search: &Search, x: InputRows<'_>, column: usize) -> Self {
        let is_unfit = |&code: &f64| code.fract() != 0.0 || code == MISSING_CODE;
        let codes = search.any_codes.then(|| x.column(column));
        let mut levels = codes.filter(|codes| codes.iter().any(is_unfit));
        if let Some(levels) = &mut levels {
            levels.sort_unstable_by(f64::total_cmp);
            levels.dedup();
        }
        Self { column, levels }
    }

    fn encode(&self, code: f64) -> f64 {
        match &self.levels {
            _ if code.is_nan() => MISSING_CODE,
            Some(levels) => levels.partition_point(|&level| level < code) as f64,
            None => code,
        }
    }

    fn decode(&self, code: f64) -> f64 {
        match &self.levels {
            _ if code == MISSING_CODE => f64::NAN,
            Some(levels) => levels[code as usize],
            None => code,
        }
    }
}

/// A key in the order of category codes. Every missing value is one level, which sorts last.
#[inline]
pub(crate) fn code_key(code: f64) -> u64 {
    match code.is_nan() {
        true => u64::MAX,
        // Adding 0 turns −0 into 0.
        false => order::float_key(code + 0.0),
    }
}

impl Encoding {
    pub(super) fn fit(search: &Search, x: InputRows<'_>) -> Result<Self> {
        let standardizes = search.standardizes();
        let number = |column: usize| {
            let mut number = NumericColumn {
                column,
                scale: 1.0,
                missing: None,
                inliers: None,
                bounds: None,
            };
            if !(standardizes || search.allows_missing()) {
                return Ok(number);
            }
            let values = x.column(column);
            let has_missing = values.len() < x.nrows();
            if standardizes || has_missing {
                let stats = ColumnStats::new(values, 0);
                let mut scaled = stats.deviation;
                if standardizes {
                    (number.scale, scaled) = (stats.standardizing()?, f64::from(scaled > 0.0));
                }
                if standardizes && search.metric == Metric::Euclidean {
                    (number.inliers, number.bounds) = (stats.inliers(column), stats.bounds());
                }
                number.missing = has_missing.then_some((stats.mean, scaled));
            }
            Ok(number)
        };
        let size = parallel::rows_per_chunk(x.nrows());
        let parts = parallel::try_map_ranges(x.ncols(), size, |columns| {
            let numeric = columns.filter(|at| search.categorical.binary_search(at).is_err());
            numeric.map(number).collect::<Result<Vec<NumericColumn>>>()
        });
        let numbers = parts?.concat();
        let categorical =
            (search.categorical.iter()).map(|&at| CategoricalColumn::fit(search, x, at));
        Ok(Self::new(
            numbers,
            categorical.collect(),
            1.0,
            search.metric,
        ))
    }

    /// `apart` is the distance between two different levels of a category.
    fn new(
        numbers: Vec<NumericColumn>,
        categorical: Vec<CategoricalColumn>,
        apart: f64,
        metric: Metric,
    ) -> Self {
        let scales = match metric {
            Metric::Cosine => vec![1.0; numbers.len() + 1],
            Metric::Euclidean => (numbers.iter().map(|number| number.scale))
                .chain(numbers.iter().filter_map(|number| Some(number.missing?.1)))
                .chain(categorical.iter().map(|_| apart))
                .collect(),
        };
        Self {
            is_plain: scales.len() == numbers.len()
                && numbers.iter().all(|number| number.bounds.is_none()),
            numbers,
            categorical,
            metric,
            scales,
        }
    }

    /// The metric of SMOTE-NC for one class: differing categories are as far apart as the median of
    /// the numeric columns' standard deviations among `members`. If that is 0 it takes the median of
    /// those above 0, or else 1.
    pub(super) fn within_class(&self, x: InputRows<'_>, members: &[usize]) -> Self {
        let numbers = self.numbers.clone();
        let stats =
            |number: &NumericColumn| x.stats_among(members, number.column).deviation * number.scale;
        let counted = numbers.iter().filter(|number| number.scale > 0.0);
        let mut statistics: Vec<f64> = counted.map(stats).collect();
        statistics.sort_unstable_by(f64::total_cmp);
        let varying = &statistics[statistics.partition_point(|&stats| stats == 0.0)..];
        let apart = median(&statistics)
            .or_else(|| median(varying))
            .unwrap_or(1.0);
        Self::new(numbers, self.categorical.clone(), apart, self.metric)
    }

    pub(super) fn inliers(&self) -> Vec<Inliers> {
        self.numbers
            .iter()
            .filter_map(|number| number.inliers)
            .collect()
    }

    pub(super) fn scales(&self) -> &[f64] {
        &self.scales
    }

    /// How many of a point's columns come before its codes.
    pub(super) fn numeric(&self) -> usize {
        self.scales.len() - self.categorical.len()
    }

    pub(super) fn is_cosine(&self) -> bool {
        self.metric == Metric::Cosine
    }

    /// Whether every point has length 1, or is all zeros.
    pub(super) fn has_unit_rows(&self, x: InputRows<'_>) -> bool {
        let (zeros, mut point) = (vec![0.0; self.scales.len()], vec![0.0; self.scales.len()]);
        let is_unit = |row: usize| {
            self.encode_into(x, &[row], &mut point);
            points::is_unit_or_zero(points::exact_squared(&point, &zeros, &self.scales))
        };
        let has_only_numbers = self.scales.len() == self.numbers.len();
        self.is_cosine() || has_only_numbers && (0..x.nrows()).all(is_unit)
    }

    /// Whether the points are the rows as they are.
    pub(super) fn is_plain(&self) -> bool {
        self.is_plain
    }

    pub(super) fn points<'a>(
        &'a self,
        x: &'a Matrix<'a, f64>,
        ranks: &'a [u32],
        simd: InstructionSet,
    ) -> Points<'a> {
        Points {
            numeric: self.numeric(),
            simd,
            ..Points::plain(x, &self.scales, ranks)
        }
    }

    /// The points of some ascending rows. They are in `f64`, so the search is compiled once.
    pub(super) fn encode<'a>(&self, x: InputRows<'a>, rows: &[usize]) -> Result<Matrix<'a, f64>> {
        if self.is_plain() && rows.len() == x.nrows() {
            return Ok(Matrix::from_values(x.stored()?, x.ncols()));
        }
        const WHAT: &str = "the rows to search";
        let width = self.scales.len();
        let mut values = memory::filled(WHAT, memory::area(WHAT, rows.len(), width)?, 0.0)?;
        let size = parallel::rows_per_chunk(width) * width;
        parallel::map_chunks_mut(&mut values, size, |start, points| {
            self.encode_into(x, &rows[start / width..], points);
        });
        Ok(Matrix::from_values(values, width))
    }

    /// The points of two rows, one after the other.
    pub(super) fn pair(&self, x: InputRows<'_>, row: usize, other: usize) -> Vec<f64> {
        let mut points = vec![0.0; 2 * self.scales.len()];
        self.encode_into(x, &[row, other], &mut points);
        points
    }

    fn encode_into(&self, x: InputRows<'_>, rows: &[usize], points: &mut [f64]) {
        let points = points.chunks_mut(self.scales.len()).zip(rows);
        if self.is_plain() {
            return points.for_each(|(point, &row)| x.read(row, point));
        }
        if self.metric == Metric::Cosine {
            let scales: Vec<f64> = self.numbers.iter().map(|number| number.scale).collect();
            for (point, &row) in points {
                let (unit, mark) = point.split_at_mut(scales.len());
                x.read(row, unit);
                unit.iter_mut()
                    .zip(&scales)
                    .for_each(|(value, scale)| *value *= scale);
                mark[0] = f64::from(!normalize(unit, None));
            }
            return;
        }
        let mut values = vec![0.0; x.ncols()];
        for (point, &row) in points {
            x.read(row, &mut values);
            let mut mark = self.numbers.len();
            for (at, number) in self.numbers.iter().enumerate() {
                point[at] = values[number.column];
                if let Some((low, high)) = number.bounds {
                    point[at] = point[at].clamp(low, high);
                }
                if let Some((mean, _)) = number.missing {
                    let is_missing = point[at].is_nan();
                    (point[at], point[mark]) = if is_missing {
                        (mean, 1.0)
                    } else {
                        (point[at], 0.0)
                    };
                    mark += 1;
                }
            }
            for (code, category) in point[mark..].iter_mut().zip(&self.categorical) {
                *code = category.encode(values[category.column]);
            }
        }
    }

    /// Writes a point's categories into a row like the caller's.
    pub(super) fn decode_categories(&self, point: &[f64], row: &mut [f64]) {
        for (&code, category) in point[self.numeric()..].iter().zip(&self.categorical) {
            row[category.column] = category.decode(code);
        }
    }
}

/// Scales `values` to length 1, unless all are 0. Sparse values come with their `columns`, and get
/// the bits that they would in a dense row.
pub(super) fn normalize(values: &mut [f64], columns: Option<&[usize]>) -> bool {
    // Column j goes to total j mod 8, which lets a dense row use vectors.
    fn fold(values: &[f64], columns: Option<&[usize]>, step: impl Fn(f64, f64) -> f64) -> [f64; 8] {
        let mut totals = [0.0; 8];
        let (whole, rest) = if columns.is_some() {
            (&[][..], values)
        } else {
            values.as_chunks::<8>()
        };
        for values in whole {
            totals = std::array::from_fn(|lane| step(totals[lane], values[lane]));
        }
        for (at, &value) in rest.iter().enumerate() {
            let lane = columns.map_or(at, |columns| columns[at]) % 8;
            totals[lane] = step(totals[lane], value);
        }
        totals
    }
    let larger = |most: f64, value: f64| {
        if value.abs() > most {
            value.abs()
        } else {
            most
        }
    };
    let largest = float::max(&fold(values, columns, larger));
    if largest == 0.0 {
        return false;
    }
    // An exact factor brings the largest value near 1, so that the squares stay in range.
    let factor = float::power_of_two_below(largest).recip();
    let squares = fold(values, columns, |sum, value| {
        sum + (value * factor) * (value * factor)
    });
    let shrink = squares.iter().sum::<f64>().sqrt().recip();
    values
        .iter_mut()
        .for_each(|value| *value = *value * factor * shrink);
    true
}

/// The median of sorted values, if it is above 0.
fn median(sorted: &[f64]) -> Option<f64> {
    let upper = sorted.get(sorted.len() / 2)?;
    Some(upper.midpoint(sorted[(sorted.len() - 1) / 2])).filter(|&median| median > 0.0)
}
