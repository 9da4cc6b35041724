// Finds a matrix's largest eigenvalue, with handles that release themselves and errors that throw.
#include <iostream>
#include <memory>
#include <stdexcept>

#include <libtensor.h>

using Array = std::shared_ptr<tft_array_s>;

static void check(tft_status status) {
    if (status != TFT_OK) throw std::runtime_error(tft_last_error());
}

template <typename Value> static Value unwrap(Value value) { return value; }
static tft_array unwrap(const Array &array) { return array.get(); }

// Calls any function of libtensor that makes an array.
template <typename Function, typename... Arguments>
static Array make(Function function, const Arguments &...arguments) {
    tft_array out;
    check(function(&out, unwrap(arguments)...));
    return Array(out, tft_release);
}

static const double entries[] = {2, 1, 0, 1, 2, 1, 0, 1, 2};
static const tft_dim_t dims[] = {3, 3};
static const Array matrix = make(tft_create_array, entries, 2, dims, TFT_F64);

int main() {
    Array vector = make(tft_ones, 1, dims, TFT_F64, TFT_CPU), length;
    for (int step = 0; step < 30; step++) {
        Array image = make(tft_matmul, matrix, vector);
        length = make(tft_sqrt, make(tft_dot, image, image));
        vector = make(tft_div, image, length);
    }
    tft_scalar eigenvalue;
    check(tft_get_item(&eigenvalue, length.get()));
    std::cout << "eigenvalue " << eigenvalue.as.f << "\n";

    try {
        make(tft_matmul, matrix, length);
    } catch (const std::runtime_error &error) {
        std::cout << error.what() << "\n";
    }
}
