/* A C function for Python to call on a tensor. smooth.py shows how. */
#include <libtensor.h>

/* The exponential moving average of a vector, in float64. Each value needs the one before it, which
 * is work for a plain loop. */
tft_status smooth(tft_array *out, tft_array signal, double weight) {
    tft_array copy = NULL, flat = NULL;
    tft_dim_t count = 0;
    void *data = NULL;
    tft_status status = tft_flatten(&flat, signal, 0, -1);
    if (!status) status = tft_cast(&copy, flat, TFT_F64); /* which is dense, and ours to write */
    if (!status) status = tft_get_size(&count, copy);
    if (!status) status = tft_lock_data(&data, copy);
    if (!status) {
        double *values = data;
        for (tft_dim_t i = 1; i < count; i++)
            values[i] = values[i - 1] + weight * (values[i] - values[i - 1]);
        status = tft_unlock_data(copy);
    }
    if (!status) status = tft_retain(out, copy);
    tft_release(flat);
    tft_release(copy);
    return status;
}
