extern "C" int printf(const char *, ...);

namespace shop {

struct Gap { int size; };

class Money {
public:
    Money(int cents, int fee) : cents_(cents + fee) {}
    ~Money() { calls++; }
    Money operator+(const Money &other) const { return Money(cents_ + other.cents_, 0); }
    Gap operator-(const Money &other) const { return Gap{cents_ - other.cents_}; }
    bool operator<(const Money &other) const { return cents_ < other.cents_; }
    Money &operator+=(int more) { cents_ += more; return *this; }
    int operator()(int times = 2) const { return cents_ * times; }
    int operator[](int) const { return cents_; }
    explicit operator bool() const { return !!cents_; }
    const int &cents() const;
    static int calls;

private:
    int cents_;
};

int Money::calls;
const int &Money::cents() const { return cents_; }

}

using shop::Money;
enum class Size { Small, Large };
struct Shelf { int depth = 30; };

template <int N> struct Row { int cells[N]; };
template <typename T> struct Pair { T first() const; T a, b; };
template <typename T> T Pair<T>::first() const { return a - b; }

template <typename T> T either(T one, T other, bool first) { return first ? one : other; }

constexpr int doubled(int value) { return value * 2; }
static auto halved(double value) { return value / 2; }
static auto shelf(int depth) { return Shelf{depth}; }
static auto size(int cells) -> Size { return cells > 3 ? Size::Large : Size::Small; }
static int *missing(int *given) { return given != 0 ? given : 0; }

static int overloads(Money left, Money right)
{
    auto gap = left - right;
    bool less = left < right;
    return sizeof gap + less;
}

static int constants()
{
    const int cells = 4;
    Row<cells> row;
    unsigned char narrow[] = {1, 2};
    auto limit = [](int value) { return value + 1; };
    static_assert(limit(1) > 0, "");
    return sizeof row + narrow[cells > 9];
}

static int lambdas(int base)
{
    auto above = [=](int value) { return value > base; };
    auto note = [&] { base -= 1; };
    note();
    return above(3) + base;
}

int main()
{
    int cell = 0;
    {
        Money cash(5, 1);
        cash += 2;
        printf("%d %d %d %d ", (cash + cash)(), cash[0], bool(cash), cash.cents());
        printf("%d %d\n", overloads(cash, Money(9, 0)), (cash - Money(1, 1)).size);
    }
    printf("%d %g %d\n", Pair<int>{5, 3}.first(), Pair<double>{1.5, 1}.first(), Money::calls > 0);
    printf("%d %g %d %d %d\n", doubled(4), halved(5), shelf(2).depth, Shelf().depth, int(size(3)));
    printf("%d %d\n", either(Shelf{1}, Shelf{2}, true).depth, either(7, 8, false));
    printf("%d %d %d %d\n", missing(&cell) == &cell, constants(), lambdas(2), lambdas(3));
}
