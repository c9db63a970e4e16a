fn main() {
    let mut sum = 0u32;
    for row in 0..10 {
        let mut column = 0;
        while column < row {
            sum += column;
            column += 1;
        }
    }
    std::hint::black_box(sum);
}
