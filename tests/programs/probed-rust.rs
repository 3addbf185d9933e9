// Rust calls with known arguments.

// Debian 12's rustc has no std::hint::black_box yet.
#[inline(always)]
fn black_box<T: Copy>(value: T) -> T {
    unsafe { std::ptr::read_volatile(&value) }
}

mod shop {
    pub struct Cart {
        pub items: u32,
        pub price: (i64, i64),
    }

    pub trait Priced {
        fn total(&self, tax: i64) -> i64;
    }

    impl Priced for Cart {
        #[inline(never)]
        fn total(&self, tax: i64) -> i64 {
            super::black_box(self).price.1 * self.items as i64 + tax
        }
    }

    #[inline(never)]
    pub fn checkout(cart: &Cart, coupon: &str) -> usize {
        super::black_box(cart).items as usize + super::black_box(coupon).len()
    }
}

fn main() {
    use shop::Priced;

    let cart = shop::Cart { items: 3, price: (1, -20) };

    black_box(black_box(&cart).total(black_box(7)));
    black_box(shop::checkout(black_box(&cart), black_box("spring")));
}
