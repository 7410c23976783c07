//! How a stage lies in its section, and the one reader and one writer that follow from that.
//!
//! A section is the stage's constants and then its tables. A table is a `u32` count and that many
//! records. Constants and records are `f32` fields, in the order in which they are declared.

use bytemuck::Pod;

/// The names of a table's fields.
pub type Fields = &'static [&'static str];

/// All that the writer needs to know of a stage.
#[derive(Clone, Copy)]
pub struct Layout {
    pub constants: Fields,
    pub tables: &'static [Fields],
}

/// The words of a stage's constants, and of a record of each table; then zeros.
#[derive(Clone, Copy)]
pub(super) struct Sizes([u8; 4]);

impl Sizes {
    /// Whether `words` are exactly one such section, and all finite.
    pub fn fit(&self, words: &[f32]) -> bool {
        let [constants, records @ ..] = &self.0;
        let mut rest = words.get(usize::from(*constants)..);
        for &record in records.iter().take_while(|&&record| record > 0) {
            rest = rest.and_then(|rest| {
                let (count, rest) = rest.split_first()?;
                rest.get((count.to_bits() as usize).checked_mul(record.into())?..)
            });
        }
        rest.is_some_and(<[f32]>::is_empty) && words.iter().all(|word| word.is_finite())
    }
}

impl Layout {
    pub(super) const fn sizes(&self) -> Sizes {
        let (mut sizes, mut table) = ([self.constants.len() as u8, 0, 0, 0], 0);
        while table < self.tables.len() {
            sizes[table + 1] = self.tables[table].len() as u8;
            table += 1;
        }
        Sizes(sizes)
    }

    /// Hands `sink` the words of a section. `field` gives all the values of a named field.
    ///
    /// Returns the name of a field that is missing, or is not as long as the others of its table.
    pub fn write<'v>(
        &self,
        field: impl Fn(&str) -> Option<&'v [f32]>,
        mut sink: impl FnMut(u32),
    ) -> Result<(), &'static str> {
        write_records(self.constants, 1, &field, &mut sink)?;
        for &names in self.tables {
            let count = field(names[0]).ok_or(names[0])?.len();
            sink(u32::try_from(count).map_err(|_| names[0])?);
            write_records(names, count, &field, &mut sink)?;
        }
        Ok(())
    }
}

/// Hands `sink` the words of `count` records.
pub fn write_records<'v>(
    names: Fields,
    count: usize,
    field: &impl Fn(&str) -> Option<&'v [f32]>,
    sink: &mut impl FnMut(u32),
) -> Result<(), &'static str> {
    for row in 0..count {
        for &name in names {
            let values = field(name).filter(|values| values.len() == count);
            sink(values.ok_or(name)?[row].to_bits());
        }
    }
    Ok(())
}

/// Takes a table off the front of `words`.
#[inline(always)]
pub(super) fn take_table<'a, R: Pod, const WORDS: usize>(words: &mut &'a [f32]) -> Option<&'a [R]>
where
    [f32; WORDS]: Pod,
{
    let count = words.split_off_first()?.to_bits() as usize;
    let records = words.as_chunks::<WORDS>().0.get(..count)?;
    *words = words.get(count * WORDS..)?;
    Some(bytemuck::must_cast_slice(records))
}

#[inline(always)]
pub(super) fn take_constants<'a, R: Pod>(words: &mut &'a [f32]) -> Option<&'a R> {
    bytemuck::try_cast_slice(words.split_off(..size_of::<R>() / 4)?)
        .ok()?
        .first()
}

/// Declares a struct of `f32` fields that knows their names.
macro_rules! record {
    ($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(C)]
        pub struct $name {
            $($(#[$field_doc])* pub $field: f32),*
        }

        impl $name {
            pub const FIELDS: $crate::pipeline::stage::Fields = &[$(stringify!($field)),*];
        }
    };
}

/// Declares a stage: a view of its section, with the constants in `rules`.
/// A table holds records, or `f32` if it has no type.
macro_rules! stage {
    (
        $(#[$doc:meta])*
        $name:ident $((rules: $rules:ident))? {
            $($(#[$table_doc:meta])* $table:ident $(: $record:ident)?),* $(,)?
        }
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name<'a> {
            $(pub rules: &'a $rules,)?
            $($(#[$table_doc])* pub $table: &'a [stage!(@type $($record)?)]),*
        }

        impl<'a> $name<'a> {
            pub const LAYOUT: $crate::pipeline::stage::Layout = $crate::pipeline::stage::Layout {
                constants: stage!(@constants $($rules)?),
                tables: &[$(stage!(@fields $table $($record)?)),*],
            };

            /// The stage at the start of `words`. `None` if they are too few, as those of an
            /// absent stage are.
            pub fn read(mut words: &'a [f32]) -> Option<Self> {
                Some(Self {
                    $(rules: $crate::pipeline::stage::take_constants::<$rules>(&mut words)?,)?
                    $($table: $crate::pipeline::stage::take_table::<_, { size_of::<stage!(@type $($record)?)>() / 4 }>(&mut words)?),*
                })
            }
        }
    };
    (@type) => { f32 };
    (@type $record:ident) => { $record };
    (@constants) => { &[] };
    (@constants $rules:ident) => { $rules::FIELDS };
    (@fields $table:ident) => { &[stringify!($table)] };
    (@fields $table:ident $record:ident) => { $record::FIELDS };
}

pub(super) use {record, stage};
