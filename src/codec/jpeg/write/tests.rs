use super::codes::fitted;
use super::encode;
use super::frame::Frame;
use crate::codec::jpeg::{Compression, compress};
use crate::model::{Cancel, Channels, Pixels, Size, Subsampling};
use crate::testing::{Tolerance, decode, errors, harsh_noise, photo};

fn written(picture: &Pixels, quality: u8, subsampling: Subsampling, progressive: bool) -> Vec<u8> {
    encode(
        picture,
        Frame { size: picture.size, quality, subsampling, progressive },
        &Default::default(),
        &Cancel::default(),
    )
    .unwrap()
}

#[test]
fn libjpeg_reads_the_same_pixels_from_baseline_and_progressive_files() {
    let flat =
        Pixels::from_fn(Size::new(1100, 700), Channels::Rgb, |x, y| [if (x, y) == (900, 500) { 0 } else { 255 }; 4]);
    let mut pictures = vec![flat, harsh_noise(Size::new(40, 40), 1)];
    pictures.extend(
        [(1, 1), (8, 17), (23, 9), (131, 70)].map(|(width, height)| photo(Size::new(width, height), Channels::Rgb, 2)),
    );
    for picture in &pictures {
        for subsampling in [Subsampling::Half, Subsampling::None] {
            for quality in [1, 60, 100] {
                let [baseline, progressive] = [false, true]
                    .map(|progressive| decode(&written(picture, quality, subsampling, progressive), 1).unwrap());
                assert!(baseline == progressive, "{} at {quality}, {subsampling:?}", picture.size);
                if quality == 100 && subsampling == Subsampling::None {
                    Tolerance::LIBJPEG.check(&baseline, picture, "the finest steps");
                }
            }
        }
    }
}

#[test]
fn a_file_is_closer_to_its_picture_than_libjpegs_of_its_size() {
    let picture = photo(Size::new(320, 208), Channels::Rgb, 1);
    let error = |file: &[u8]| errors(&decode(file, 1).unwrap(), &picture).1;
    for quality in [40, 80, 88] {
        let ours = written(&picture, quality, Subsampling::Half, false);
        let mut theirs = (1..=100).map(|quality| compress(&picture, Compression::new(quality, (2, 2)), None).unwrap());
        let theirs = theirs.find(|file| file.len() >= ours.len()).unwrap();
        assert!(error(&ours) < error(&theirs), "at {quality}: {} against {}", error(&ours), error(&theirs));
    }
}

/// Counts that grow as Fibonacci's numbers make the deepest tree.
#[test]
fn codes_are_cut_to_sixteen_bits() {
    let mut counts = [0; 256];
    counts[..2].fill(1);
    for symbol in 2..40 {
        counts[symbol] = counts[symbol - 1] + counts[symbol - 2];
    }
    let table = fitted(&counts);
    assert!(table.is_valid(true));
    assert_eq!(table.codes().count(), 40);
}
