//! Work that is shared among threads.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

use model::Result;

/// Does `work` on each item, on at most `jobs` threads, and gives the results in the items' order. `work` is told
/// its thread's number; `on_result` sees each result as it comes. After an error no more is begun.
pub fn spread<T: Sync, R: Send>(
    jobs: usize,
    items: &[T],
    work: impl Fn(usize, &T) -> Result<R> + Sync,
    mut on_result: impl FnMut(&R),
) -> Result<Vec<R>> {
    let (next, work, (sender, receiver)) = (&AtomicUsize::new(0), &work, mpsc::channel());
    std::thread::scope(|scope| {
        for (thread, sender) in (0..jobs.max(1).min(items.len())).zip(std::iter::repeat(sender)) {
            scope.spawn(move || {
                while let at = next.fetch_add(1, Ordering::Relaxed)
                    && let Some(item) = items.get(at)
                {
                    let result =
                        work(thread, item).inspect_err(|_| next.store(items.len(), Ordering::Relaxed));
                    let _ = sender.send((at, result));
                }
            });
        }
        let mut results = Vec::new();
        for (at, result) in receiver {
            results.push((at, result.inspect(&mut on_result)?));
        }
        results.sort_by_key(|(at, _)| *at);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    })
}

#[cfg(test)]
mod tests {
    use model::Error;

    use super::*;

    #[test]
    fn results_come_in_the_items_order() {
        let (items, mut seen) = (Vec::from_iter(0..200), 0);
        let doubled = spread(4, &items, |_, it| Ok(it * 2), |_| seen += 1).unwrap();
        assert_eq!((doubled, seen), (Vec::from_iter((0..400).step_by(2)), 200));
    }

    #[test]
    fn nothing_is_begun_after_an_error() {
        let begun = AtomicUsize::new(0);
        let work =
            |_, _: &u8| Err::<(), _>(Error::Internal(begun.fetch_add(1, Ordering::Relaxed).to_string()));
        assert!(spread(1, &[0; 5], work, |_| {}).is_err());
        assert_eq!(begun.into_inner(), 1);
    }
}
