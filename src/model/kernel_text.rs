//! Constants, tables and structs that the host and the kernels share. Their OpenCL text is made from the Rust
//! definitions.

use bytemuck::Pod;

/// Defines constants and structs, and a function `declarations` that returns them as OpenCL C.
macro_rules! shared_with_kernels {
    (
        $($(#[$doc:meta])* const $constant:ident: $constant_type:ty = $value:expr;)*
        ---
        $($(#[$struct_doc:meta])* struct $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty,)* })*
    ) => {
        $($(#[$doc])* pub const $constant: $constant_type = $value;)*

        $(
            $(#[$struct_doc])*
            #[repr(C)]
            #[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
            pub struct $name { $($(#[$field_doc])* pub $field: $type,)* }

            impl $crate::model::kernel_text::Declared for $name {
                fn declare(field: &str) -> String {
                    format!("{} {field}", stringify!($name))
                }
            }
        )*

        pub fn declarations() -> String {
            [
                $($crate::model::kernel_text::Constant::define(&$constant, stringify!($constant)),)*
                $($crate::model::kernel_text::declare_struct(
                    stringify!($name),
                    &[$(<$type as $crate::model::kernel_text::Declared>::declare(stringify!($field))),*],
                    size_of::<$name>(),
                ),)*
            ]
            .concat()
        }
    };
}
pub(crate) use shared_with_kernels;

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

scalars!(u8 => "uchar", i8 => "char", u16 => "ushort", i16 => "short", u32 => "uint", i32 => "int", f32 => "float");

impl<T: Declared, const N: usize> Declared for [T; N] {
    fn declare(field: &str) -> String {
        T::declare(&format!("{field}[{N}]"))
    }
}

/// A number, which becomes a macro, or a table, which goes into the device's constant memory.
pub trait Constant {
    fn literal(&self) -> String;

    fn define(&self, name: &str) -> String {
        format!("#define {name} ({})\n", self.literal())
    }
}

macro_rules! integers {
    ($($type:ty),*) => {
        $(impl Constant for $type {
            fn literal(&self) -> String {
                self.to_string()
            }
        })*
    };
}

integers!(u8, i8, u16, i16, u32, i32, usize);

impl Constant for f32 {
    fn literal(&self) -> String {
        format!("{self:?}f")
    }
}

impl<T: Declared + Constant, const N: usize> Constant for [T; N] {
    fn literal(&self) -> String {
        let values: Vec<String> = self.iter().map(T::literal).collect();
        format!("{{{}}}", values.join(", "))
    }

    fn define(&self, name: &str) -> String {
        format!("constant {} = {};\n", Self::declare(name), self.literal())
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
