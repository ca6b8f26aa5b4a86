//! A cost for each action on each class.

mod choose;
mod decide;
mod evaluate;

use std::borrow::Borrow;
use std::fmt::{self, Debug};

use ndarray::{ArrayView2, AsArray, Ix2};

use super::decisions::ANY_COST;
use crate::base::class_list::ClassList;
use crate::base::error::name;
use crate::base::floats::Floats;
use crate::base::input::{self, Empty, Matrix};
use crate::base::{memory, table};
use crate::{Error, Float, Label, Result};

/// The most cells in a matrix: 8,192 classes by as many actions.
const MAX_CELLS: usize = 1 << 26;

/// The cost of each action on each class. Classes are rows, and actions are columns.
///
/// The actions are usually to predict a class, but can be anything, such as "send to review". A
/// negative cost is a benefit. [`decide`](Self::decide) takes the action `a` with the least
///
/// ```text
/// Σ_k p_k cost(k, a)
/// ```
///
/// Classes and actions keep the order that they were given in. **The list of classes names the
/// columns of the probabilities**, so give it in the order of your model's output.
///
/// ```
/// use counterweight::{cost::CostMatrix, ndarray::array};
///
/// let costs = CostMatrix::with_actions(
///     ["ok", "fraud"],
///     ["pay", "review", "block"],
///     &array![[0.0, 2.0, 20.0], [100.0, 2.0, 0.0]],
/// )?;
///
/// // The columns are "ok" and "fraud", as listed.
/// let actions = costs.decide(&array![[0.99, 0.01], [0.70, 0.30], [0.05, 0.95]])?;
/// assert_eq!(actions, array!["pay", "review", "block"]);
/// assert_eq!(costs.realized_cost(&["ok", "ok", "fraud"], &actions)?.total(), 2.0);
/// # Ok::<(), counterweight::Error>(())
/// ```
///
/// # Ties
///
/// Of the actions with the same expected cost, the one named to [`prefer`](Self::prefer) is taken;
/// then the one whose worst mistake is smallest, measured against the best action for each class;
/// then the first in sorted order. With two classes the decisions are exactly those of
/// [`BinaryCosts`](super::BinaryCosts), ties and rounding included, if a false negative costs more
/// than a false positive or the positive class is preferred. With `f32` probabilities, expected
/// costs that differ only by the rounding of that type are the same.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(
    feature = "serde",
    doc = crate::base::stored::note!(),
    derive(serde::Serialize, serde::Deserialize),
    serde(
        into = "stored::CostMatrix<L, A>",
        try_from = "stored::CostMatrix<L, A>"
    )
)]
pub struct CostMatrix<L: Label, A: Label = L> {
    pub(crate) classes: ClassList<L>,
    actions: ClassList<A>,
    /// Row-major.
    costs: Vec<f64>,
    /// For each class, the cost of its best action.
    least: Vec<f64>,
    preferred: Option<usize>,
}

impl<L: Label> CostMatrix<L> {
    /// The cost of predicting each class (columns) for each actual class (rows), both in the order
    /// in which `classes` are given here.
    ///
    /// # Errors
    ///
    /// As for [`with_actions`](Self::with_actions).
    pub fn new<'a, F: Float>(
        classes: impl IntoIterator<Item = L>,
        costs: impl AsArray<'a, F, Ix2>,
    ) -> Result<Self> {
        let classes = ClassList::new("classes", classes)?;
        Self::from_array(classes.clone(), classes, ("costs", costs.into()), 1.0)
    }
}

impl<L: Label, A: Label> CostMatrix<L, A> {
    /// The cost of each action (columns) on each class (rows), in the orders given here.
    ///
    /// # Errors
    ///
    /// If there is no class or no action, one is named twice, the shape does not match them, a cost
    /// is not from −1e300 to 1e300, or there are more than 2²⁶ cells (8,192 by 8,192).
    pub fn with_actions<'a, F: Float>(
        classes: impl IntoIterator<Item = L>,
        actions: impl IntoIterator<Item = A>,
        costs: impl AsArray<'a, F, Ix2>,
    ) -> Result<Self> {
        let classes = ClassList::new("classes", classes)?;
        let actions = ClassList::new("actions", actions)?;
        Self::from_array(classes, actions, ("costs", costs.into()), 1.0)
    }

    /// As [`with_actions`](Self::with_actions), from the benefit of each action. The costs are the
    /// benefits negated, so a profit is reported as a negative total.
    ///
    /// # Errors
    ///
    /// As for [`with_actions`](Self::with_actions).
    pub fn from_benefits<'a, F: Float>(
        classes: impl IntoIterator<Item = L>,
        actions: impl IntoIterator<Item = A>,
        benefits: impl AsArray<'a, F, Ix2>,
    ) -> Result<Self> {
        let classes = ClassList::new("classes", classes)?;
        let actions = ClassList::new("actions", actions)?;
        Self::from_array(classes, actions, ("benefits", benefits.into()), -1.0)
    }

    /// Builds the matrix by calling `cost` for each class and action.
    ///
    /// ```
    /// use counterweight::{cost::CostMatrix, ndarray::array};
    ///
    /// // Under absolute error, the best grade is the median and not the most probable.
    /// let costs = CostMatrix::from_fn(1..=3, 1..=3, |actual: &i32, given: &i32| {
    ///     f64::from(actual.abs_diff(*given))
    /// })?;
    /// assert_eq!(costs.decide(&array![[0.4, 0.25, 0.35]])?[0], 2);
    /// # Ok::<(), counterweight::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`with_actions`](Self::with_actions).
    pub fn from_fn(
        classes: impl IntoIterator<Item = L>,
        actions: impl IntoIterator<Item = A>,
        mut cost: impl FnMut(&L, &A) -> f64,
    ) -> Result<Self> {
        let classes = ClassList::new("classes", classes)?;
        let actions = ClassList::new("actions", actions)?;
        let mut costs = room(classes.len(), actions.len())?;
        for class in classes.given() {
            costs.extend(actions.given().iter().map(|action| cost(class, action)));
        }
        Self::from_cells(classes, actions, costs)
    }

    /// Makes `action` win every tie that it is part of.
    ///
    /// # Errors
    ///
    /// If it is not one of the actions.
    pub fn prefer<Q: Ord + Debug + ?Sized>(mut self, action: &Q) -> Result<Self>
    where
        A: Borrow<Q>,
    {
        self.preferred = Some(self.actions.require("action", action)?);
        Ok(self)
    }

    /// The classes, as they were listed. Probability columns follow this order.
    pub fn classes(&self) -> &[L] {
        self.classes.given()
    }

    /// The actions, as they were listed.
    pub fn actions(&self) -> &[A] {
        self.actions.given()
    }

    /// The costs, with a row for each of [`classes`](Self::classes) and a column for each of
    /// [`actions`](Self::actions).
    pub fn costs(&self) -> ArrayView2<'_, f64> {
        ArrayView2::from_shape((self.classes.len(), self.actions.len()), &self.costs)
            .expect("there is a cost for each class and action")
    }

    /// The cost of an action on a class, or `None` if either is not listed.
    pub fn get<Q: Ord + ?Sized, R: Ord + ?Sized>(&self, class: &Q, action: &R) -> Option<f64>
    where
        L: Borrow<Q>,
        A: Borrow<R>,
    {
        let class = self.classes.position(class)?;
        Some(self.row(class)[self.actions.position(action)?])
    }

    fn from_array<F: Float>(
        classes: ClassList<L>,
        actions: ClassList<A>,
        (argument, given): (&'static str, ArrayView2<'_, F>),
        sign: f64,
    ) -> Result<Self> {
        input::same_length((argument, given.nrows()), ("classes", classes.len()))?;
        check_columns(argument, given.ncols(), actions.len())?;
        let mut costs = room(classes.len(), actions.len())?;
        let given = Floats::matrix(argument, given, ANY_COST, Empty::Reject)?;
        // Adding 0 turns −0 into 0.
        costs.extend(given.iter().map(|cost| sign * cost + 0.0));
        Self::from_cells(classes, actions, costs)
    }

    fn from_cells(classes: ClassList<L>, actions: ClassList<A>, costs: Vec<f64>) -> Result<Self> {
        let table = Matrix::from_values(&costs[..], actions.len());
        Floats::matrix("costs", table.view(), ANY_COST, Empty::Reject)?;
        let least = |row: &[f64]| row.iter().copied().fold(f64::INFINITY, f64::min);
        Ok(Self {
            least: costs.chunks(actions.len()).map(least).collect(),
            classes,
            actions,
            costs,
            preferred: None,
        })
    }

    #[inline]
    fn row(&self, class: usize) -> &[f64] {
        &self.costs[class * self.actions.len()..][..self.actions.len()]
    }
}

fn room(classes: usize, actions: usize) -> Result<Vec<f64>> {
    const WHAT: &str = "the cost matrix";
    match memory::area(WHAT, classes, actions)? {
        cells @ ..=MAX_CELLS => memory::with_capacity(WHAT, cells),
        elements => Err(Error::TooLarge {
            what: WHAT,
            elements,
        }),
    }
}

fn check_columns(argument: &'static str, found: usize, actions: usize) -> Result<()> {
    if found == actions {
        return Ok(());
    }
    Err(Error::ColumnMismatch {
        argument,
        found,
        expected: actions,
        unit: "action",
    })
}

impl<L: Label, A: Label> fmt::Display for CostMatrix<L, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let heading = ["class \\ action".to_owned()].into_iter();
        let mut rows = vec![heading.chain(self.actions().iter().map(name)).collect()];
        for (at, class) in self.classes().iter().enumerate() {
            let costs = self.row(at).iter().map(|&cost| table::number(f, cost));
            rows.push([name(class)].into_iter().chain(costs).collect());
        }
        table::write(f, &rows)
    }
}

#[cfg(feature = "serde")]
mod stored {
    use crate::base::class_list::ClassList;
    use crate::base::input;
    use crate::base::stored::{Exact, check_classes, versioned};
    use crate::{Error, Label, Result};

    versioned! {
        /// Version 1 wrote the costs as plain numbers, and both lists sorted.
        #[versions(1..=2)]
        pub(super) struct CostMatrix<L, A> {
            classes: Vec<L>,
            actions: Vec<A>,
            costs: Vec<Vec<Exact>>,
            /// A position in `actions`: an action that is an `Option` could be written as null.
            preferred: Option<usize>,
        }
    }

    impl<L: Label, A: Label> From<super::CostMatrix<L, A>> for CostMatrix<L, A> {
        fn from(value: super::CostMatrix<L, A>) -> Self {
            let rows = value.costs.chunks(value.actions.len());
            Self {
                version: 2,
                costs: rows
                    .map(|row| row.iter().copied().map(Exact).collect())
                    .collect(),
                classes: value.classes().to_vec(),
                actions: value.actions().to_vec(),
                preferred: value.preferred,
            }
        }
    }

    impl<L: Label, A: Label> TryFrom<CostMatrix<L, A>> for super::CostMatrix<L, A> {
        type Error = Error;

        fn try_from(stored: CostMatrix<L, A>) -> Result<Self> {
            if stored.version == 1 {
                check_classes(&stored.classes).and(check_classes(&stored.actions))?;
            }
            let classes = ClassList::new("classes", stored.classes)?;
            let actions = ClassList::new("actions", stored.actions)?;
            input::same_length(("costs", stored.costs.len()), ("classes", classes.len()))?;
            if let Some(at) = stored.preferred.filter(|&at| at >= actions.len()) {
                return Err(Error::parameter("preferred", at, "a position in `actions`"));
            }
            let mut costs = super::room(classes.len(), actions.len())?;
            for row in stored.costs {
                super::check_columns("costs", row.len(), actions.len())?;
                costs.extend(row.iter().map(|cost| cost.0));
            }
            Ok(Self {
                preferred: stored.preferred,
                ..Self::from_cells(classes, actions, costs)?
            })
        }
    }
}
