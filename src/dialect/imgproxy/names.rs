//! The names of imgproxy's options, long and short.

/// Every option of the free edition, other than the one that [`is_preset`] knows.
#[derive(Clone, Copy, strum::EnumString)]
pub enum Name {
    #[strum(serialize = "resize", serialize = "rs")]
    Resize,
    #[strum(serialize = "size", serialize = "s")]
    Size,
    #[strum(serialize = "resizing_type", serialize = "rt")]
    ResizingType,
    #[strum(serialize = "width", serialize = "w")]
    Width,
    #[strum(serialize = "height", serialize = "h")]
    Height,
    #[strum(serialize = "min-width", serialize = "mw")]
    MinWidth,
    #[strum(serialize = "min-height", serialize = "mh")]
    MinHeight,
    #[strum(serialize = "zoom", serialize = "z")]
    Zoom,
    #[strum(serialize = "dpr")]
    Dpr,
    #[strum(serialize = "enlarge", serialize = "el")]
    Enlarge,
    #[strum(serialize = "extend", serialize = "ex")]
    Extend,
    #[strum(serialize = "extend_aspect_ratio", serialize = "extend_ar", serialize = "exar")]
    ExtendAspectRatio,
    #[strum(serialize = "gravity", serialize = "g")]
    Gravity,
    #[strum(serialize = "crop", serialize = "c")]
    Crop,
    #[strum(serialize = "padding", serialize = "pd")]
    Padding,
    #[strum(serialize = "trim", serialize = "t")]
    Trim,
    #[strum(serialize = "auto_rotate", serialize = "ar")]
    AutoRotate,
    #[strum(serialize = "rotate", serialize = "rot")]
    Rotate,
    #[strum(serialize = "flip", serialize = "fl")]
    Flip,
    #[strum(serialize = "background", serialize = "bg")]
    Background,
    #[strum(serialize = "blur", serialize = "bl")]
    Blur,
    #[strum(serialize = "sharpen", serialize = "sh")]
    Sharpen,
    #[strum(serialize = "pixelate", serialize = "pix")]
    Pixelate,
    #[strum(serialize = "watermark", serialize = "wm")]
    Watermark,
    #[strum(serialize = "strip_metadata", serialize = "sm")]
    StripMetadata,
    #[strum(serialize = "keep_copyright", serialize = "kcr")]
    KeepCopyright,
    #[strum(serialize = "strip_color_profile", serialize = "scp")]
    StripColorProfile,
    #[strum(serialize = "preserve_hdr", serialize = "ph")]
    PreserveHdr,
    #[strum(serialize = "enforce_thumbnail", serialize = "eth")]
    EnforceThumbnail,
    #[strum(serialize = "raw")]
    Raw,
    #[strum(serialize = "skip_processing", serialize = "skp")]
    SkipProcessing,
    #[strum(serialize = "quality", serialize = "q")]
    Quality,
    #[strum(serialize = "format_quality", serialize = "fq")]
    FormatQuality,
    #[strum(serialize = "max_bytes", serialize = "mb")]
    MaxBytes,
    #[strum(serialize = "format", serialize = "f", serialize = "ext")]
    Format,
    #[strum(serialize = "cachebuster", serialize = "cb")]
    CacheBuster,
    #[strum(serialize = "expires", serialize = "exp")]
    Expires,
    #[strum(serialize = "filename", serialize = "fn")]
    Filename,
    #[strum(serialize = "return_attachment", serialize = "att")]
    ReturnAttachment,
    #[strum(serialize = "max_src_resolution", serialize = "msr")]
    MaxSrcResolution,
    #[strum(serialize = "max_src_file_size", serialize = "msfs")]
    MaxSrcFileSize,
    #[strum(serialize = "max_animation_frames", serialize = "maf")]
    MaxAnimationFrames,
    #[strum(serialize = "max_animation_frame_resolution", serialize = "mafr")]
    MaxAnimationFrameResolution,
    #[strum(serialize = "max_result_dimension", serialize = "mrd")]
    MaxResultDimension,
}

impl Name {
    /// With these, a URL would set its own limits.
    pub fn is_security_option(self) -> bool {
        matches!(
            self,
            Self::MaxSrcResolution
                | Self::MaxSrcFileSize
                | Self::MaxAnimationFrames
                | Self::MaxAnimationFrameResolution
                | Self::MaxResultDimension
        )
    }
}

pub fn is_preset(name: &str) -> bool {
    matches!(name, "preset" | "pr")
}
