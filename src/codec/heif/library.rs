//! The system's libheif, loaded when it is first needed. Everything used here is in version 1.12 and later.
#![allow(unsafe_code, non_snake_case)]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::LazyLock;

use libloading::Library;

use crate::codec::helper::Shortage;
use crate::model::{Error, Format, Result};

pub type Object = *mut c_void;

pub const COLORSPACE_RGB: c_int = 1;
pub const COLORSPACE_MONOCHROME: c_int = 2;
/// As a colour space or a chroma format: whatever the codec yields.
pub const UNDEFINED: c_int = 99;
pub const CHANNEL_Y: c_int = 0;
pub const CHANNEL_INTERLEAVED: c_int = 10;

/// The `heif_chroma` of interleaved samples, little-endian when they are deep.
pub fn interleaved(deep: bool, alpha: bool) -> c_int {
    const RGB: c_int = 10;
    const RRGGBB_LE: c_int = 14;
    let without_alpha = if deep { RRGGBB_LE } else { RGB };
    without_alpha + c_int::from(alpha)
}

#[repr(C)]
#[must_use]
pub struct Status {
    code: c_int,
    subcode: c_int,
    message: *const c_char,
}

impl Status {
    pub fn check(self) -> Result<()> {
        const UNSUPPORTED_FILETYPE: c_int = 3;
        const UNSUPPORTED_FEATURE: c_int = 4;
        const MEMORY_ALLOCATION: c_int = 6;
        /// As a subcode. A file that asks for more than libheif allows has another.
        const UNSPECIFIED: c_int = 0;
        const PLUGIN_LOADING: c_int = 11;
        if self.code == 0 {
            return Ok(());
        }
        // SAFETY: libheif always sets a message, which lives as long as the object that failed.
        let message = unsafe { CStr::from_ptr(self.message) }.to_string_lossy();
        Err(match self.code {
            UNSUPPORTED_FILETYPE | UNSUPPORTED_FEATURE | PLUGIN_LOADING => {
                Error::unsupported(format!("The server's libheif does not read this file: {message}."))
            }
            MEMORY_ALLOCATION if self.subcode == UNSPECIFIED => Shortage::Memory.error(message),
            _ => Error::broken(message),
        })
    }
}

/// The beginning of `heif_color_profile_nclx`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct CodePoints {
    version: u8,
    pub primaries: c_int,
    pub transfer: c_int,
    matrix: c_int,
    pub full_range: u8,
}

/// The beginning of `heif_decoding_options`.
#[repr(C)]
pub struct DecodingOptions {
    pub version: u8,
    ignore_transformations: u8,
    progress: [*const c_void; 4],
    convert_hdr_to_8bit: u8,
    /// From version 3 on.
    pub strict_decoding: u8,
}

macro_rules! functions {
    ($($name:ident: fn($($argument:ty),*) $(-> $result:ty)?;)*) => {
        /// Each field is the function of that name with `heif_` before it.
        pub struct Heif {
            $(pub $name: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
            library: Library,
        }

        impl Heif {
            /// # Safety
            /// `library` is libheif.
            unsafe fn bind(library: Library) -> Option<Self> {
                // SAFETY: the signatures are those of heif.h, and the library is kept beside them.
                unsafe { Some(Self { $($name: *library.get(concat!("heif_", stringify!($name)).as_bytes()).ok()?,)* library }) }
            }
        }
    };
}

functions! {
    get_version_number_major: fn() -> c_int;
    get_version_number_minor: fn() -> c_int;
    context_alloc: fn() -> Object;
    context_free: fn(Object);
    context_read_from_memory_without_copy: fn(Object, *const u8, usize, *const c_void) -> Status;
    context_set_maximum_image_size_limit: fn(Object, c_int);
    context_get_primary_image_handle: fn(Object, *mut Object) -> Status;
    image_handle_release: fn(Object);
    image_handle_get_width: fn(Object) -> c_int;
    image_handle_get_height: fn(Object) -> c_int;
    image_handle_get_ispe_width: fn(Object) -> c_int;
    image_handle_get_ispe_height: fn(Object) -> c_int;
    image_handle_has_alpha_channel: fn(Object) -> c_int;
    image_handle_is_premultiplied_alpha: fn(Object) -> c_int;
    image_handle_get_luma_bits_per_pixel: fn(Object) -> c_int;
    image_handle_get_raw_color_profile_size: fn(Object) -> usize;
    image_handle_get_raw_color_profile: fn(Object, *mut u8) -> Status;
    image_handle_get_nclx_color_profile: fn(Object, *mut *mut CodePoints) -> Status;
    image_handle_get_list_of_metadata_block_IDs: fn(Object, *const c_char, *mut u32, c_int) -> c_int;
    image_handle_get_metadata_size: fn(Object, u32) -> usize;
    image_handle_get_metadata: fn(Object, u32, *mut u8) -> Status;
    nclx_color_profile_free: fn(*mut CodePoints);
    decoding_options_alloc: fn() -> *mut DecodingOptions;
    decoding_options_free: fn(*mut DecodingOptions);
    decode_image: fn(Object, *mut Object, c_int, c_int, *const DecodingOptions) -> Status;
    image_get_colorspace: fn(Object) -> c_int;
    image_get_nclx_color_profile: fn(Object, *mut *mut CodePoints) -> Status;
    image_release: fn(Object);
    image_get_width: fn(Object, c_int) -> c_int;
    image_get_height: fn(Object, c_int) -> c_int;
    image_get_bits_per_pixel_range: fn(Object, c_int) -> c_int;
    image_get_plane_readonly: fn(Object, c_int, *mut c_int) -> *const u8;
}

impl Heif {
    /// Major and minor.
    pub fn version(&self) -> [c_int; 2] {
        // SAFETY: both return a constant.
        unsafe { [(self.get_version_number_major)(), (self.get_version_number_minor)()] }
    }
}

pub fn has_libheif() -> bool {
    HEIF.is_some()
}

/// The library, or the refusal for a file of this format where it is missing.
pub fn require(format: Format) -> Result<&'static Heif> {
    HEIF.as_ref().ok_or_else(|| {
        let name = format.to_string().to_uppercase();
        Error::unsupported(format!(
            "Reading {name} needs libheif on the server (Debian and Ubuntu: apt install libheif1)."
        ))
    })
}

static HEIF: LazyLock<Option<Heif>> = LazyLock::new(|| {
    let name = if cfg!(target_os = "linux") { "libheif.so.1".into() } else { libloading::library_filename("heif") };
    // SAFETY: the library of this name is libheif, whose initialisers have no conditions.
    unsafe {
        let heif = Heif::bind(Library::new(name).ok()?)?;
        // From version 1.13 on, this loads the codec plugins.
        if let Ok(init) = heif.library.get::<unsafe extern "C" fn(*const c_void) -> Status>(b"heif_init") {
            let _ = init(std::ptr::null());
        }
        Some(heif)
    }
});
