//! Layouts and thread counts, which must not change a result.

use ndarray::{Array1, Array2, Axis, ShapeBuilder, s};

/// The same matrix stored row-major, column-major, strided and reversed.
pub fn layouts<T: Clone + Default>(x: &Array2<T>) -> Vec<Array2<T>> {
    let (rows, columns) = x.dim();
    let mut reversed = Array2::default((rows, columns));
    reversed.invert_axis(Axis(0));
    reversed.invert_axis(Axis(1));
    let mut all = vec![
        Array2::default((rows, columns)),
        Array2::default((rows, columns).f()),
        Array2::default((2 * rows, 3 * columns)).slice_move(s![..;2, ..;3]),
        reversed,
    ];
    all.iter_mut().for_each(|layout| layout.assign(x));
    all
}

/// The same vector stored contiguous, strided and reversed.
pub fn vector_layouts<T: Clone>(values: &[T]) -> Vec<Array1<T>> {
    let doubled: Array1<T> = values
        .iter()
        .flat_map(|value| [value.clone(), value.clone()])
        .collect();
    let backwards: Array1<T> = values.iter().rev().cloned().collect();
    vec![
        values.to_vec().into(),
        doubled.slice_move(s![..;2]),
        backwards.slice_move(s![..;-1]),
    ]
}

/// Runs `task` on a rayon pool of its own.
pub fn on_threads<T: Send>(threads: usize, task: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .build()
        .unwrap()
        .install(task)
}
