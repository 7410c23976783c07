//! The steps in reading a table that neither polars nor NumPy can take in one quick pass.

use std::cmp::Ordering;

use memchr::memchr_iter;

use crate::threads;

/// Enough rows to be worth a thread's waking.
const TASK_ROWS: usize = 1 << 16;

/// How many cells each line has, or 0 if it holds only separators and white space.
pub fn line_widths(text: &[u8], separator: u8) -> Vec<u32> {
    let is_blank = |line: &[u8]| match line.first() {
        Some(&first) if first.is_ascii_graphic() && first != separator => false,
        _ => (String::from_utf8_lossy(line).chars())
            .all(|letter| letter.is_whitespace() || letter == separator.into()),
    };
    let unended = text.last().is_some_and(|&last| last != b'\n');
    let mut start = 0;
    (memchr_iter(b'\n', text).chain(unended.then_some(text.len())))
        .map(|end| &text[std::mem::replace(&mut start, end + 1)..end])
        .map(|line| match is_blank(line) {
            true => 0,
            false => memchr_iter(separator, line).count() as u32 + 1,
        })
        .collect()
}

/// The rows by their group, and then by their time. Ties keep their order. No time is NaN.
pub fn sorted_rows(groups: &[u32], times: &[f64]) -> Vec<u32> {
    let mut places = vec![0; groups.iter().max().map_or(0, |&last| last as usize + 1)];
    groups.iter().for_each(|&group| places[group as usize] += 1);
    let mut total = 0;
    for place in &mut places {
        total += std::mem::replace(place, total);
    }
    let mut rows = vec![0; groups.len()];
    for (row, &group) in groups.iter().enumerate() {
        rows[places[group as usize]] = row as u32;
        places[group as usize] += 1;
    }

    // Each group's place is now its end.
    let (mut tasks, mut rest, mut first, mut start) = (Vec::new(), &mut rows[..], 0, 0);
    for (group, &end) in places.iter().enumerate() {
        if end - start >= TASK_ROWS || group + 1 == places.len() {
            let (own, later) = rest.split_at_mut(end - start);
            tasks.push((own, start, &places[first..=group]));
            (rest, first, start) = (later, group + 1, end);
        }
    }
    threads::for_each(tasks, |(rows, offset, ends)| {
        let (mut timed, mut start) = (Vec::new(), 0);
        for end in ends {
            let own = &mut rows[std::mem::replace(&mut start, end - offset)..end - offset];
            timed.clear();
            timed.extend(own.iter().map(|&row| (times[row as usize], row)));
            timed.sort_by(|a, b| a.0.partial_cmp(&b.0).unwrap_or(Ordering::Equal));
            own.iter_mut().zip(&timed).for_each(|(row, it)| *row = it.1);
        }
    });
    rows
}

/// Marks the first row of each reading, among rows of one tag each in the order of unit and time.
///
/// A reading holds each tag once. When a tag comes again, the next reading has begun at the longest
/// pause since that tag's last value.
pub fn reading_starts(units: &[u32], tags: &[u32], times: &[f64]) -> Vec<bool> {
    let mut latest = vec![None; tags.iter().max().map_or(0, |&last| last as usize + 1)];
    let (mut begins, mut first) = (vec![false; tags.len()], 0);
    let pause = |row: &usize| times[*row] - times[row - 1];
    for (row, &tag) in tags.iter().enumerate() {
        let before = latest[tag as usize].replace(row);
        if units[row] != units[first] {
            first = row;
        } else if let Some(before) = before.filter(|&before| before >= first) {
            let longer = |a: &usize, b: &usize| pause(a).partial_cmp(&pause(b));
            first = (before + 1..=row)
                .max_by(|a, b| longer(a, b).unwrap_or(Ordering::Equal))
                .unwrap_or(row);
        }
        begins[first] = true;
    }
    begins
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_cells_and_knows_blank_lines() {
        let text = "a,b\n\n , \u{a0},\n,é\nlast";
        assert_eq!(line_widths(text.as_bytes(), b','), [2, 0, 0, 2, 1]);
        assert_eq!(line_widths(b"a,b\n", b','), [2]);
        assert!(line_widths(b"", b',').is_empty());
    }

    #[test]
    fn a_reading_begins_at_the_longest_pause() {
        // The second sweep starts with a tag that the first one lacks.
        let (units, tags) = ([0, 0, 0, 0, 0, 1], [0, 1, 2, 0, 1, 2]);
        let begins = reading_starts(&units, &tags, &[0.0, 1.0, 60.0, 61.0, 62.0, 63.0]);
        assert_eq!(begins, [true, false, true, false, false, true]);
    }

    #[test]
    fn sorts_as_a_stable_sort_does() {
        let mut random = fastrand::Rng::with_seed(1);
        for (rows, count) in [
            (0, 1),
            (1, 9),
            (50, 99),
            (3 * TASK_ROWS, 2),
            (3 * TASK_ROWS, 999),
        ] {
            let keys: Vec<_> = (0..rows)
                .map(|_| (random.u32(..count), random.i32(-9..9)))
                .collect();
            let (groups, times): (Vec<_>, Vec<_>) =
                keys.iter().map(|it| (it.0, f64::from(it.1))).unzip();
            let mut expected: Vec<u32> = (0..rows as u32).collect();
            expected.sort_by_key(|&row| keys[row as usize]);
            assert!(sorted_rows(&groups, &times) == expected);
        }
    }
}
