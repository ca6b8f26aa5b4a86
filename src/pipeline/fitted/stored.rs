//! The saved form of a fitted pipeline. Saving borrows, as a model may be large or not `Clone`.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{ColumnCosts, Fitted, Monitor, MulticlassFitted, Notes, Schema, Trained};
use crate::Label;
use crate::base::stored::versioned;

/// Far more than the bags that anyone trains.
const MOST_MEMBERS: usize = 1 << 20;

versioned! {
    #[versions(1..=2)]
    struct Binary<M, P, W> {
        model: M,
        policy: P,
        monitor: Option<W>,
        #[versions(2..)]
        notes: Notes,
        #[versions(2..)]
        schema: Schema,
        #[versions(2..)]
        column_costs: Option<ColumnCosts>,
        /// The model whose scores are monitored, if that is not `model`.
        #[versions(2..)]
        watched: Option<M>,
    }
}

versioned! {
    #[versions(1..=2)]
    struct Multiclass<M, P> {
        model: M,
        policy: P,
        #[versions(2..)]
        notes: Notes,
        #[versions(2..)]
        schema: Schema,
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename = "Model")]
struct StoredModel<T, M> {
    columns: usize,
    /// None or one. A list, because in JSON `Some` of a unit struct loads as `None`.
    preparation: T,
    members: M,
}

type Loaded<M, T> = StoredModel<List<T, 0, 1>, List<M, 1, MOST_MEMBERS>>;

fn trained<M, T>(mut model: Loaded<M, T>) -> Trained<M, T> {
    Trained {
        preparation: model.preparation.0.pop(),
        members: model.members.0,
    }
}

impl<L: Label, M, T, P> Fitted<L, M, T, P> {
    fn saved<'m>(&self, model: &'m Trained<M, T>) -> StoredModel<&'m [T], &'m [M]> {
        StoredModel {
            columns: self.schema.ncols(),
            preparation: model.preparation.as_slice(),
            members: &model.members,
        }
    }

    fn loaded<E: de::Error>(
        model: Loaded<M, T>,
        policy: P,
        notes: Option<Notes>,
        schema: Option<Schema>,
    ) -> Result<Self, E> {
        let schema = schema.unwrap_or_else(|| Schema::unnamed(model.columns));
        if schema.ncols() != model.columns {
            return Err(E::custom(
                "the schema and the model differ in their columns",
            ));
        }
        Ok(Self {
            schema,
            model: trained(model),
            watched: None,
            policy,
            column_costs: None,
            monitor: None,
            notes: notes.unwrap_or_default(),
        })
    }
}

impl<L: Label + Serialize, M: Serialize, T: Serialize> Serialize for Fitted<L, M, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let stored = Binary {
            version: 2,
            model: self.saved(&self.model),
            policy: &self.policy,
            monitor: self.monitor.as_ref(),
            notes: Some(self.notes.clone()),
            schema: Some(self.schema.clone()),
            column_costs: Some(self.column_costs),
            watched: Some(self.watched.as_ref().map(|model| self.saved(model))),
        };
        stored.serialize(serializer)
    }
}

impl<'de, L, M, T> Deserialize<'de> for Fitted<L, M, T>
where
    L: Label + Deserialize<'de>,
    M: Deserialize<'de>,
    T: Deserialize<'de>,
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let stored = Binary::<_, _, Monitor<L>>::deserialize(deserializer)?;
        let fitted = Self::loaded(stored.model, stored.policy, stored.notes, stored.schema)?;
        let column_costs = stored.column_costs.flatten();
        let column_costs = column_costs.map(|costs| costs.resolved(&fitted.schema));
        Ok(Self {
            monitor: stored.monitor,
            watched: stored.watched.flatten().map(trained),
            column_costs: column_costs.transpose().map_err(de::Error::custom)?,
            ..fitted
        })
    }
}

impl<L, A, M: Serialize, T: Serialize> Serialize for MulticlassFitted<L, A, M, T>
where
    L: Label + Serialize,
    A: Label + Serialize,
{
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let stored = Multiclass {
            version: 2,
            model: self.saved(&self.model),
            policy: &self.policy,
            notes: Some(self.notes.clone()),
            schema: Some(self.schema.clone()),
        };
        stored.serialize(serializer)
    }
}

impl<'de, L, A, M, T> Deserialize<'de> for MulticlassFitted<L, A, M, T>
where
    L: Label + Deserialize<'de>,
    A: Label + Deserialize<'de>,
    M: Deserialize<'de>,
    T: Deserialize<'de>,
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let stored = Multiclass::deserialize(deserializer)?;
        Self::loaded(stored.model, stored.policy, stored.notes, stored.schema)
    }
}

/// A list of `LEAST` to `MOST` values. A user's type may take no bytes, and then the end of the file
/// would not stop a list whose length is damaged.
struct List<T, const LEAST: usize, const MOST: usize>(Vec<T>);

impl<'de, T: Deserialize<'de>, const LEAST: usize, const MOST: usize> Deserialize<'de>
    for List<T, LEAST, MOST>
{
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(ListVisitor::<Self>(PhantomData))
    }
}

struct ListVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>, const LEAST: usize, const MOST: usize> Visitor<'de>
    for ListVisitor<List<T, LEAST, MOST>>
{
    type Value = List<T, LEAST, MOST>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a list of {LEAST} to {MOST} members")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut saved: A) -> Result<Self::Value, A::Error> {
        let values = std::iter::from_fn(|| saved.next_element().transpose());
        let values = values.take(MOST + 1).collect::<Result<Vec<T>, _>>()?;
        match (LEAST..=MOST).contains(&values.len()) {
            true => Ok(List(values)),
            false => Err(de::Error::invalid_length(values.len(), &self)),
        }
    }
}
