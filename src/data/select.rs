//! Copying chosen rows, whatever holds them.

use ndarray::{Array, AsArray, Ix2, RemoveAxis};

use super::Table;
use super::bounds::check_rows;
use super::sparse::SparseRows;
use crate::base::memory;
use crate::{Float, Result};

/// A container that a [`Split`](crate::validation::Split) can
/// [take](crate::validation::Split::take) rows from: any array, `Vec` or slice, a [`Table`] or
/// sparse rows, each by reference. The trait is sealed.
///
/// `T` is the type of the cells and `D` the dimension. Both are inferred.
pub trait SelectRows<'a, T, D>: Sized {
    /// The type of the copied rows.
    type Owned;

    #[doc(hidden)]
    #[expect(private_interfaces, reason = "the private argument is the seal")]
    fn select_parts(self, parts: Parts<'_>) -> Result<(Self::Owned, Self::Owned)>;
}

/// Two lists of rows.
pub(crate) struct Parts<'p>(pub(crate) &'p [usize], pub(crate) &'p [usize]);

impl Parts<'_> {
    fn map<T>(self, select: impl Fn(&[usize]) -> Result<T>) -> Result<(T, T)> {
        Ok((select(self.0)?, select(self.1)?))
    }
}

#[expect(private_interfaces)]
impl<'a, T: Clone + 'a, D: RemoveAxis, A: AsArray<'a, T, D>> SelectRows<'a, T, D> for A {
    type Owned = Array<T, D>;

    fn select_parts(self, parts: Parts<'_>) -> Result<(Self::Owned, Self::Owned)> {
        let values = self.into();
        parts.map(|rows| {
            check_rows(rows, values.shape().first().copied().unwrap_or(0))?;
            memory::gather("the rows", values.view(), rows.iter().copied())
        })
    }
}

#[expect(private_interfaces)]
impl<'a> SelectRows<'a, f64, Ix2> for &'a Table {
    type Owned = Table;

    fn select_parts(self, parts: Parts<'_>) -> Result<(Table, Table)> {
        parts.map(|rows| self.select(rows))
    }
}

#[expect(private_interfaces)]
impl<'a, F: Float> SelectRows<'a, F, Ix2> for &'a SparseRows<'_, F> {
    type Owned = SparseRows<'static, F>;

    fn select_parts(self, parts: Parts<'_>) -> Result<(Self::Owned, Self::Owned)> {
        parts.map(|rows| self.select(rows))
    }
}
