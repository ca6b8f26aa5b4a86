//! Inserting several values into a vector in one pass.

/// Inserts each new value before the old one at its position. The positions must not descend.
pub(super) fn insert_all<T>(values: &mut Vec<T>, new: impl ExactSizeIterator<Item = (usize, T)>) {
    if new.len() == 0 {
        return;
    }
    let all = Vec::with_capacity(values.len() + new.len());
    let mut old = std::mem::replace(values, all).into_iter();
    for (inserted, (position, value)) in new.enumerate() {
        values.extend(old.by_ref().take(position + inserted - values.len()));
        values.push(value);
    }
    values.extend(old);
}
