//! How much a word of an option says.

use std::sync::LazyLock;

use foldhash::HashSet;

use crate::text::terms::is_stop_word;

/// Stems that frame an option and name nothing.
const FILLER: &str = "use add ad keep kept make do go put get let have switch move adopt introduc \
    reli stay leav continu tri approach option solut way strategi base style librari lib packag \
    framework tool crate gem current exist new old plain simpl simpli direct everi each per all \
    one onli own insid within via through instead rather yes ok okay everyth someth other \
    same more less few now later still alway both between across over up out off dedic full whole \
    entir recommend like etc e g js";

/// Stems that turn up in most code, and so count only next to each other.
const COMMON: &str = "file path name type valu data code line list map set string str text int \
    number id key field column tabl row record item object class function method modul variabl \
    const constant static global local public privat default config configur set flag argument \
    paramet input output result return error err messag log test check run call read write load \
    save store storag creat updat delet remov open close start stop end send request respons \
    handl handler client server servic api user app applic system process time second minut hour \
    day ms size count length limit max min first last next singl multipl separ custom manual \
    automat build version format pars search match find sort index state status event task job \
    work worker page view compon model databas db queri memori buffer byte char command script \
    folder directori dir sourc target context filter print show chang fix support allow enabl \
    requir includ import export init main self true fals null none ignor pattern rule step order \
    block group share larg small long short big fast slow hand top level part side point case \
    copi merg branch commit repo repositori git doc document comment note link mode featur \
    implement generat wrap wait pass fail after befor until under per noth readm";

fn set(stems: &'static str) -> HashSet<&'static str> {
    stems.split(' ').collect()
}

pub fn is_filler(word: &str, stem: &str) -> bool {
    static STEMS: LazyLock<HashSet<&str>> = LazyLock::new(|| set(FILLER));
    is_stop_word(word) || STEMS.contains(stem)
}

pub fn is_common(stem: &str) -> bool {
    static STEMS: LazyLock<HashSet<&str>> = LazyLock::new(|| set(COMMON));
    stem.len() < 2 || is_number(stem) || STEMS.contains(stem)
}

pub fn is_number(stem: &str) -> bool {
    stem.bytes().all(|b| b.is_ascii_digit())
}
