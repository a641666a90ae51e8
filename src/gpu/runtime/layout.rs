//! Constants and structs that the host and the kernels share. Their OpenCL text is made from the Rust definitions.

use bytemuck::Pod;

/// Defines constants and structs, and a function `declarations` that returns them as OpenCL C.
macro_rules! shared_with_kernels {
    (
        $($(#[$doc:meta])* const $constant:ident = $value:expr;)*
        ---
        $($(#[$struct_doc:meta])* struct $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty,)* })*
    ) => {
        $($(#[$doc])* pub const $constant: u32 = $value;)*

        $(
            $(#[$struct_doc])*
            #[repr(C)]
            #[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
            pub struct $name { $($(#[$field_doc])* pub $field: $type,)* }

            impl $crate::gpu::runtime::layout::Declared for $name {
                fn declare(field: &str) -> String {
                    format!("{} {field}", stringify!($name))
                }
            }
        )*

        pub fn declarations() -> String {
            [
                $(format!("#define {} {}\n", stringify!($constant), $constant),)*
                $($crate::gpu::runtime::layout::declare_struct(
                    stringify!($name),
                    &[$(<$type as $crate::gpu::runtime::layout::Declared>::declare(stringify!($field))),*],
                    size_of::<$name>(),
                ),)*
            ]
            .concat()
        }
    };
}
pub(in crate::gpu) use shared_with_kernels;

shared_with_kernels! {
    /// Work-items in every work-group.
    const GROUP = 128;
    const TILE_WIDTH = 32;
    const TILE_HEIGHT = GROUP / TILE_WIDTH;
    /// The words before an encoder's streams. The first counts the words that they take.
    const STREAMS_HEAD = 4;
    ---
}

/// Every place in a buffer is a multiple of this many words, for the widest vector that a kernel reads.
pub const ALIGNMENT: u64 = 4;

/// A type that OpenCL C lays out as Rust does.
pub trait Declared: Pod {
    fn declare(field: &str) -> String;
}

macro_rules! scalars {
    ($($type:ty => $name:literal),*) => {
        $(impl Declared for $type {
            fn declare(field: &str) -> String {
                format!("{} {field}", $name)
            }
        })*
    };
}

scalars!(u8 => "uchar", u32 => "uint", f32 => "float");

impl<T: Declared, const N: usize> Declared for [T; N]
where
    [T; N]: Pod,
{
    fn declare(field: &str) -> String {
        T::declare(&format!("{field}[{N}]"))
    }
}

/// The struct comes with a declaration that does not compile unless the two sides agree on its size.
pub fn declare_struct(name: &str, fields: &[String], size: usize) -> String {
    let fields = fields.join("; ");
    format!(
        "typedef struct {{ {fields}; }} {name};\n\
         typedef char {name}_has_the_hosts_size[sizeof({name}) == {size} ? 1 : -1];\n"
    )
}

/// A table of bytes in the device's constant memory.
pub fn declare_table(name: &str, values: &[u8]) -> String {
    let values: Vec<String> = values.iter().map(u8::to_string).collect();
    format!("constant uchar {name}[{}] = {{{}}};\n", values.len(), values.join(", "))
}

pub const fn words_of<T>() -> u64 {
    size_of::<T>() as u64 / 4
}

/// Hands out places in a buffer. An offset that passes 32 bits is never used, since no buffer holds the total.
#[derive(Clone, Copy, Debug, Default)]
pub struct Places {
    pub words: u64,
}

impl Places {
    pub fn take(&mut self, words: u64) -> u32 {
        let at = self.words;
        self.words += words.next_multiple_of(ALIGNMENT);
        at as u32
    }
}
