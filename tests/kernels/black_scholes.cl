// Option prices: exp, log, sqrt and division.
// launch: {"size": [262144], "args": ["out float 262144", "float 262144", "float 262144", 0.02, 0.3]}

static float
normal(float x)
{
   return 1 / (1 + exp(-x * (1.5976f + 0.070566f * x * x)));
}

kernel void
black_scholes(global float *out, global const float *prices,
              global const float *terms, float rate, float volatility)
{
   size_t i = get_global_id(0);
   float price = prices[i] + 0.5f, years = terms[i] + 0.25f;
   float spread = volatility * sqrt(years);
   float d = (log(price) + rate * years) / spread + spread / 2;

   out[i] = price * normal(d) - exp(-rate * years) * normal(d - spread);
}
