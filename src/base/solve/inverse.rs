//! The inverse of a general matrix.

/// Inverts a row-major `size × size` matrix by Gauss-Jordan elimination with partial pivoting.
///
/// `None` if a pivot is 0. A matrix that is singular but for rounding gives huge entries instead.
pub(crate) fn inverse(matrix: &[f64], size: usize) -> Option<Vec<f64>> {
    let mut rows: Vec<Vec<f64>> = matrix.chunks_exact(size).map(<[f64]>::to_vec).collect();
    for (i, row) in rows.iter_mut().enumerate() {
        row.extend((0..size).map(|j| f64::from(i == j)));
    }
    for column in 0..size {
        let magnitude = |i: usize| rows[i][column].abs();
        let largest = (column..size).max_by(|&i, &j| magnitude(i).total_cmp(&magnitude(j)))?;
        rows.swap(column, largest);
        let mut pivot_row = std::mem::take(&mut rows[column]);
        let pivot = Some(pivot_row[column]).filter(|pivot| pivot.is_normal())?;
        pivot_row.iter_mut().for_each(|value| *value /= pivot);
        for row in rows.iter_mut().filter(|row| !row.is_empty()) {
            let factor = row[column];
            if factor != 0.0 {
                for (value, above) in row[column..].iter_mut().zip(&pivot_row[column..]) {
                    *value -= factor * above;
                }
            }
        }
        rows[column] = pivot_row;
    }
    Some(rows.iter().flat_map(|row| &row[size..]).copied().collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inverts_past_a_zero_on_the_diagonal() {
        let found = inverse(&[0.0, 2.0, 4.0, 1.0], 2).unwrap();
        assert_eq!(found, [-0.125, 0.25, 0.5, 0.0]);
        assert_eq!(inverse(&[1.0, 2.0, 2.0, 4.0], 2), None);
    }
}
