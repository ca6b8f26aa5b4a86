//! The check of a list of rows.

use crate::{Error, Result};

pub(super) fn check_rows(rows: &[usize], nrows: usize) -> Result<()> {
    match rows.iter().max() {
        Some(row) if *row >= nrows => {
            let found = format_args!("a list with row {row}");
            Err(Error::parameter(
                "rows",
                found,
                format!("rows below {nrows}"),
            ))
        }
        _ => Ok(()),
    }
}
