//! A score tally and a keyed sampler as SQL functions.

use std::sync::Arc;

use counterweight::metrics::{Ranking, ScoreTally};
use counterweight::resampling::KeyedSampler;
use datafusion::arrow::array::{ArrayRef, AsArray, BooleanArray, Float64Array};
use datafusion::arrow::datatypes::{DataType, Float64Type, Int64Type, UInt64Type};
use datafusion::common::{DataFusionError, Result, ScalarValue, not_impl_err};
use datafusion::execution::{FunctionRegistry, SessionState};
use datafusion::logical_expr::function::AccumulatorArgs;
use datafusion::logical_expr::{Accumulator, ColumnarValue, ScalarUDF, Volatility};
use datafusion::logical_expr::{Signature, SimpleScalarUDF, TypeSignature, create_udaf};

/// Plans name their functions, so every process of a cluster must register the same ones.
///
/// | Function | Returns |
/// |---|---|
/// | `score_tally(is_positive, probability)` | a saved `ScoreTally` of the rows without a null |
/// | `roc_auc(tally)`, `average_precision(tally)` | that metric, or null if a class has no rows |
/// | `keeps(label, id)` | whether `sampler` keeps the row; a signed id counts as `id as u64` |
pub fn register(mut state: SessionState, sampler: KeyedSampler<String>) -> Result<SessionState> {
    state.register_udaf(Arc::new(create_udaf(
        "score_tally",
        vec![DataType::Boolean, DataType::Float64],
        Arc::new(DataType::Binary),
        Volatility::Immutable,
        Arc::new(start_tally),
        Arc::new(vec![DataType::Binary]),
    )))?;
    state.register_udf(metric("roc_auc", Ranking::roc_auc))?;
    state.register_udf(metric("average_precision", Ranking::average_precision))?;
    state.register_udf(keeps(sampler))?;
    Ok(state)
}

pub fn load(saved: &[u8]) -> Result<ScoreTally> {
    postcard::from_bytes(saved).map_err(external)
}

fn external(error: impl std::error::Error + Send + Sync + 'static) -> DataFusionError {
    DataFusionError::External(Box::new(error))
}

fn start_tally(arguments: AccumulatorArgs<'_>) -> Result<Box<dyn Accumulator>> {
    if arguments.is_distinct {
        return not_impl_err!(
            "score_tally(DISTINCT ...): a tally keeps no rows, so remove duplicates in a subquery"
        );
    }
    Ok(Box::new(Tallying(ScoreTally::new())))
}

#[derive(Debug)]
struct Tallying(ScoreTally);

impl Accumulator for Tallying {
    fn update_batch(&mut self, columns: &[ArrayRef]) -> Result<()> {
        let scores = columns[1].as_primitive::<Float64Type>();
        let rows = columns[0].as_boolean().iter().zip(scores);
        let (is_positive, p): (Vec<bool>, Vec<f64>) = rows.filter_map(|(y, p)| y.zip(p)).unzip();
        self.0.add(&is_positive, &p, &true).map_err(external)
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> Result<()> {
        let mut saved = states[0].as_binary::<i32>().iter().flatten();
        saved.try_for_each(|saved| self.0.merge(&load(saved)?).map_err(external))
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        Ok(vec![self.evaluate()?])
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        let saved = postcard::to_allocvec(&self.0).map_err(external)?;
        Ok(ScalarValue::Binary(Some(saved)))
    }

    fn size(&self) -> usize {
        size_of::<Self>() + self.0.heap_size()
    }
}

fn metric(name: &str, of: fn(&Ranking) -> f64) -> Arc<ScalarUDF> {
    // Parquet gives this type back, and the other binary types are cast to it.
    let arguments = TypeSignature::Exact(vec![DataType::BinaryView]);
    scalar(name, arguments, DataType::Float64, move |columns| {
        let value = |saved: Option<&[u8]>| {
            let tally = saved.map(load).transpose()?;
            Ok(tally
                .and_then(|tally| tally.ranking().ok())
                .as_ref()
                .map(of))
        };
        let values = columns[0].as_binary_view().iter().map(value);
        Ok(Arc::new(values.collect::<Result<Float64Array>>()?))
    })
}

fn keeps(sampler: KeyedSampler<String>) -> Arc<ScalarUDF> {
    let with_id = |id| TypeSignature::Exact(vec![DataType::Utf8, id]);
    let arguments = TypeSignature::OneOf(vec![with_id(DataType::UInt64), with_id(DataType::Int64)]);
    scalar("keeps", arguments, DataType::Boolean, move |columns| {
        // Arrow's cast would fail on negative ids, and half of all hashes are negative.
        let ids = match columns[1].as_primitive_opt::<Int64Type>() {
            Some(signed) => signed.unary::<_, UInt64Type>(|id| id as u64),
            None => columns[1].as_primitive::<UInt64Type>().clone(),
        };
        let rows = columns[0].as_string::<i32>().iter().zip(&ids);
        let kept = rows.map(|(label, id)| {
            let kept = label.zip(id).map(|(label, id)| sampler.keeps(label, id));
            kept.transpose().map_err(external)
        });
        Ok(Arc::new(kept.collect::<Result<BooleanArray>>()?))
    })
}

fn scalar(
    name: &str,
    arguments: TypeSignature,
    output: DataType,
    body: impl Fn(&[ArrayRef]) -> Result<ArrayRef> + Send + Sync + 'static,
) -> Arc<ScalarUDF> {
    let body = Arc::new(move |values: &[ColumnarValue]| {
        body(&ColumnarValue::values_to_arrays(values)?).map(ColumnarValue::Array)
    });
    let signature = Signature::new(arguments, Volatility::Immutable);
    Arc::new(SimpleScalarUDF::new_with_signature(name, signature, output, body).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tally_claims_memory_as_it_grows() -> Result<()> {
        let size = |rows: u32| {
            let is_positive = BooleanArray::from(vec![true; rows as usize]);
            let p = (0..rows).map(|row| f64::from(row) / f64::from(rows));
            let p = Float64Array::from_iter_values(p);
            let mut tally = Tallying(ScoreTally::new());
            tally.update_batch(&[Arc::new(is_positive) as ArrayRef, Arc::new(p)])?;
            Ok::<_, DataFusionError>(tally.size())
        };
        assert!(size(0)? < 200 && size(3)? < 20_000);
        assert!((500_000..1_000_000).contains(&size(1800)?));
        Ok(())
    }
}
