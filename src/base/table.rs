//! Aligned text tables for `Display`.

mod text;

use std::fmt::{Formatter, Result};

pub(crate) use text::{printable, width};

/// Writes rows of cells, the first column flush left and the rest flush right, with no final
/// newline. An empty row is a blank line, and cells are made [`printable`].
pub(crate) fn write(f: &mut Formatter<'_>, rows: &[Vec<String>]) -> Result {
    let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for row in rows {
        for (widest, cell) in widths.iter_mut().zip(row) {
            *widest = width(&printable(cell)).max(*widest);
        }
    }
    for (index, row) in rows.iter().enumerate() {
        let mut line = String::new();
        for (column, (cell, widest)) in row.iter().zip(&widths).enumerate() {
            let cell = printable(cell);
            // Padded by hand: a format width above 65,535 panics.
            let padding = " ".repeat(widest - width(&cell));
            line.extend(if column == 0 {
                [&cell, &padding, ""]
            } else {
                ["  ", &padding, &cell]
            });
        }
        write!(
            f,
            "{}{}",
            if index == 0 { "" } else { "\n" },
            line.trim_end()
        )?;
    }
    Ok(())
}

/// A number with the formatter's precision (4 by default), in exponent form where fixed decimals
/// would hide it or run long.
pub(crate) fn number(f: &Formatter<'_>, value: f64) -> String {
    let decimals = f.precision().unwrap_or(4).min(17);
    let hidden = value != 0.0 && value.abs() < 0.5 * 0.1_f64.powi(decimals as i32);
    if hidden || value.abs() >= 1e15 {
        format!("{value:.2e}")
    } else {
        format!("{value:.decimals$}")
    }
}

/// Writes a table of one number for each class.
pub(crate) fn write_per_class<'a, L: std::fmt::Debug + 'a>(
    f: &mut Formatter<'_>,
    heading: &str,
    values: impl Iterator<Item = (&'a L, f64)>,
) -> Result {
    let mut rows = vec![vec!["class".to_owned(), heading.to_owned()]];
    rows.extend(values.map(|(class, value)| vec![super::error::name(class), number(f, value)]));
    write(f, &rows)
}

/// A sum of weights, without decimals if it is whole.
pub(crate) fn count(f: &Formatter<'_>, value: f64) -> String {
    if value.fract() == 0.0 && value < 1e15 {
        format!("{value}")
    } else {
        number(f, value)
    }
}
