fn main() {
    let words: Vec<String> = std::env::args().collect();
    let vowels = words.iter().flat_map(|word| word.chars()).filter(|it| "aeiou".contains(*it));
    println!("{}", vowels.count());
}
