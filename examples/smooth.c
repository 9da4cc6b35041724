/* A C function for Python to call on a tensor. smooth.py shows how. */
#include <libtensor.h>

/* The exponential moving average of a vector, in float64. Each value needs the one before it, which
 * is work for a plain loop. */
tft_status smooth(tft_array *out, tft_array signal, double weight) {
    tft_dim_t count = 0;
    void *data = NULL;
    tft_scope s = {0};
    tft_array flat = TFT_NEW(&s, tft_flatten, signal, 0, -1);
    tft_array copy = TFT_NEW(&s, tft_cast, flat, TFT_F64); /* which is dense, and ours to write */
    TFT_DO(&s, tft_get_size(&count, copy));
    if (TFT_DO(&s, tft_lock_data(&data, copy)) == TFT_OK) {
        double *values = data;
        for (tft_dim_t i = 1; i < count; i++)
            values[i] = values[i - 1] + weight * (values[i] - values[i - 1]);
        TFT_DO(&s, tft_unlock_data(copy));
    }
    return tft_scope_return(out, &s, copy);
}
